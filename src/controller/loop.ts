import type { Logger } from "pino";
import { agentsWithLiveRollouts } from "../store/rollouts.ts";
import type { Store } from "../store/store.ts";
import { type Alarm, createAlarm } from "../time/alarm.ts";
import type { Clock } from "../time/clock.ts";
import { SECOND } from "../time/duration.ts";
import type { Controller } from "./controller.ts";

/** A rollout's gate is read at most ten times a second, however fast evidence comes. */
const READING_GAP_MS = 100;
const SWEEP_MS = 5 * SECOND;

export interface LoopParts {
  store: Store;
  clock: Clock;
  log: Logger;
  controller: Controller;
}

/** Reconciles each agent when its evidence or state changes, and at its deadlines. Returns the way to stop. */
export function startLoop({ store, clock, log, controller }: LoopParts): () => Promise<void> {
  const alarms = new Map<string, Alarm>();
  const wake = (agent: string): void => {
    const failed = (error: unknown): void => log.error({ err: error, agent }, "could not reconcile");
    const alarm =
      alarms.get(agent) ?? createAlarm(clock, () => controller.reconcile(agent), failed, READING_GAP_MS);
    alarms.set(agent, alarm);
    alarm.ring();
  };

  const unlisten = store.listen((signal) => {
    if (signal.topic !== "jobs") wake(signal.agent);
  });
  const sweep = createAlarm(
    clock,
    async () => {
      (await store.read(agentsWithLiveRollouts)).forEach(wake);
      return clock.now() + SWEEP_MS;
    },
    (error) => log.error({ err: error }, "could not list the live rollouts"),
  );
  sweep.ring();

  return async () => {
    unlisten();
    await sweep.stop();
    await Promise.all([...alarms.values()].map((alarm) => alarm.stop()));
  };
}
