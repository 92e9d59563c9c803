import type { Services } from "../api/context.ts";
import { startLoop } from "../engine/controller/loop.ts";
import { startWorker } from "../engine/jobs/worker.ts";
import { startRetention } from "../engine/retention.ts";
import { startWatch } from "../engine/watch.ts";
import type { BackgroundWork, Stop } from "../integrations/background-work.ts";

export interface LeaderWork {
  /** For leader election to call. */
  start(): Stop;
  /** Moves the workers and pollers to the current settings, if this replica leads. The gate runs on. */
  restartIntegrations(): void;
}

/** All that only the leader does. */
export function createLeaderWork(
  services: Services,
  workOfDrivers: BackgroundWork[],
  retentionMs: number,
): LeaderWork {
  const { settings, metrics, log } = services;
  let stopIntegrations: Stop | null = null;
  /** Replaced workers finish their deliveries beside the new ones. A job's lease keeps it from running twice. */
  let replacedWork: Promise<unknown> = Promise.resolve();

  const stopAll =
    (stops: Stop[]): Stop =>
    async () => {
      await Promise.all(stops.map((stop) => stop()));
    };
  const lead = (all: BackgroundWork[]): Stop[] => all.flatMap((work) => work.lead?.(services) ?? []);

  const startIntegrations = (): Stop => {
    const { jobHandlers, work } = settings();
    return stopAll([
      ...jobHandlers.map((handler) => startWorker(handler, { ...services, onAttempt: metrics.countAttempt })),
      ...lead(work),
    ]);
  };

  return {
    start(): Stop {
      const stopCore = stopAll([
        startLoop(services),
        startWatch(services),
        startRetention(retentionMs, services),
        ...lead(workOfDrivers),
      ]);
      stopIntegrations = startIntegrations();
      return async () => {
        const stopping = stopIntegrations?.();
        stopIntegrations = null;
        await Promise.all([stopCore(), stopping, replacedWork]);
      };
    },
    restartIntegrations(): void {
      if (!stopIntegrations) return;
      const stopping = stopIntegrations().catch((error: unknown) =>
        log.error({ err: error }, "could not stop the replaced workers"),
      );
      replacedWork = Promise.all([replacedWork, stopping]);
      stopIntegrations = startIntegrations();
    },
  };
}
