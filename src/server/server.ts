import type { AddressInfo } from "node:net";
import { hostname } from "node:os";
import type { Logger } from "pino";
import { createApp } from "../api/app.ts";
import { createAuditLog } from "../api/audit-log.ts";
import type { Services } from "../api/context.ts";
import { createMetrics } from "../api/metrics/metrics.ts";
import { linksOf } from "../core/decide/rollout/links.ts";
import { messageOf, Refusal } from "../core/refusal.ts";
import { type Clock, steadyClock, systemClock } from "../core/time/clock.ts";
import { toMs } from "../core/time/duration.ts";
import { VERSION } from "../core/version.ts";
import type { AttemptListener } from "../engine/attempts.ts";
import { createController } from "../engine/controller/controller.ts";
import { freezeAfterRestore } from "../engine/controller/freeze-all.ts";
import { type Leadership, runLeaderElection } from "../engine/controller/leader.ts";
import type { FollowUp } from "../engine/controller/save.ts";
import { watchSplits } from "../engine/controller/split-watch.ts";
import type { Target } from "../engine/controller/target.ts";
import { createIntake } from "../engine/intake/intake.ts";
import { finishRollbackTicket } from "../engine/tickets.ts";
import type { Listener } from "../integrations/listener.ts";
import { sampleTranscripts, servedSplits } from "../judge/sampling.ts";
import type { StoredDecision } from "../store/decisions.ts";
import { openStore } from "../store/store.ts";
import { type Config, checkAddress } from "./config.ts";
import { connectionCloser } from "./drain.ts";
import { createLeaderWork } from "./leader-work.ts";
import { createLog } from "./log.ts";
import { checkReload, createReloader, loadWiring, prepareSettings } from "./settings.ts";
import { createDrivers } from "./wiring.ts";

export interface Server {
  url: string;
  /** Finishes the requests and jobs under way, hands over the lease, and closes the database. */
  stop(): Promise<void>;
  /** Applies the tokens and services of a config. If it cannot be read or used, the old one stays, and the log says why. */
  reload(readConfig: () => Config): Promise<void>;
}

export interface Surroundings {
  clock?: Clock;
  log?: Logger;
  /** In place of the clients' own. */
  target?: Target;
  /** Ends every canary and freezes all agents, before anything is served. */
  isFrozen?: boolean;
}

export async function startServer(config: Config, surroundings: Surroundings = {}): Promise<Server> {
  checkAddress(config);
  const { log = createLog(config.logLevel) } = surroundings;
  const clock = steadyClock(surroundings.clock ?? systemClock);
  const wiring = await loadWiring(config);
  const drivers = createDrivers(config);
  if (surroundings.target) drivers.clients = { target: surroundings.target };
  const allDrivers = Object.values(drivers);
  const workOfDrivers = allDrivers.flatMap(({ work }) => work ?? []);
  for (const work of workOfDrivers) await work.load?.();
  const store = await openStore(config.database, log);

  let leadership: Leadership | undefined;
  let stopping: Promise<void> | undefined;
  const host = config.host.includes(":") ? `[${config.host}]` : config.host;
  let url = `http://${host}:${config.port}`;
  const ticketOptions = { publicUrl: () => config.publicUrl ?? url, shareErrorText: config.shareErrorText };
  const metrics = createMetrics(store, clock, () => leadership?.isLeader() ?? false);

  const onCommitted = async (decision: StoredDecision): Promise<void> => {
    const { agent, rolloutId, kind, actor, weight, reason } = decision;
    log.info({ agent, rolloutId, decision: kind, code: reason.code, actor, weight }, reason.message);
    metrics.countDecision(decision);
    if (kind !== "aborted") return;
    await finishRollbackTicket(store, rolloutId, ticketOptions).catch((error: unknown) =>
      log.error({ err: error, agent, rolloutId }, "could not word a ticket"),
    );
  };
  const listeners = (): Listener[] => [
    ...settings.listeners,
    ...allDrivers.flatMap(({ listener }) => listener ?? []),
  ];
  const followUp: FollowUp = async (transaction, decided) => {
    const rolloutUrl = linksOf(ticketOptions.publicUrl(), decided.rollout.id).rollout;
    for (const listener of listeners()) await listener.onDecision(transaction, decided, rolloutUrl);
  };
  const target: Target = { report: (agent) => drivers[agent.driver.kind].target.report(agent) };
  const controller = createController({ store, clock, target, followUp, onCommitted });
  const intake = createIntake(store, clock, {
    async keepTranscripts(...transcripts): Promise<void> {
      if (settings.judge) await sampleTranscripts(settings.judge)(...transcripts);
    },
    onFault: (error, agent) => log.error({ err: error, agent }, "could not store a record as it came"),
  });
  const onAttempt: AttemptListener = async (transaction, attempt, before) => {
    for (const listener of listeners())
      await listener.onAttempt?.(transaction, { attempt, before, at: clock.now() });
  };
  const parts = { store, clock, log, controller, intake, onAttempt, ...ticketOptions };
  let settings = await prepareSettings(config, wiring, allDrivers, parts);
  if (surroundings.isFrozen) await freezeAfterRestore(parts);

  const splits = watchSplits(parts, (agents) =>
    store.read((db) => servedSplits(db, settings.judge, agents, clock.now())),
  );
  const services: Services = {
    ...parts,
    splits,
    metrics,
    audit: createAuditLog(parts),
    settings: () => settings,
    isStopping: () => stopping !== undefined,
  };
  const app = await createApp(services, log);
  const closeConnections = connectionCloser(app.server);

  const shutDown = async (): Promise<void> => {
    await Promise.all([app.close(), splits.stop(), closeConnections()]);
    await leadership?.stop();
    await store.close();
  };

  try {
    await app.listen({
      host: config.host,
      port: config.port,
      listenTextResolver: (at) => `Scoregate ${VERSION} is listening on ${at}`,
    });
  } catch (error) {
    await shutDown();
    throw new Refusal("invalid", `Cannot listen on ${config.host}:${config.port}: ${messageOf(error)}`);
  }
  url = `http://${host}:${(app.server.address() as AddressInfo).port}`;

  const leaderWork = createLeaderWork(services, workOfDrivers, toMs(config.retention));
  leadership = runLeaderElection(`${hostname()} ${url}`, parts, leaderWork.start);

  const reload = createReloader(parts, async (next) => {
    const waiting = checkReload(config, settings, next);
    settings = await prepareSettings(next, await loadWiring(next), allDrivers, parts);
    leaderWork.restartIntegrations();
    return waiting;
  });

  return {
    url,
    reload,
    stop(): Promise<void> {
      stopping ??= shutDown();
      return stopping;
    },
  };
}
