import { setMaxListeners } from "node:events";
import type { KubeConfig } from "@kubernetes/client-node";
import type { Logger } from "pino";
import { messageOf } from "../../core/input/refusal.ts";
import type { TargetReport } from "../../core/rollout/react.ts";
import { SECOND } from "../../core/time/duration.ts";
import { createTask, type Task } from "../../core/time/task.ts";
import { agentNames, findAgents } from "../../store/agents.ts";
import { hasStatus } from "./api.ts";
import {
  AGENT_ROLLOUT,
  CONFIG_MAP,
  DEPLOYMENT,
  HTTP_ROUTE,
  type Kind,
  type Metadata,
  POD,
  pathOf,
  SERVICE,
} from "./kinds.ts";
import { beginPass, KUBERNETES, type PassParts, type Timers } from "./pass.ts";
import { reconcile } from "./reconcile.ts";
import { type AgentRollout, agentOf, locationOf } from "./resource.ts";
import { watchUntil } from "./watch.ts";
import { OWNER_LABEL } from "./workloads/manifests.ts";
import { configMapReferences } from "./workloads/variant.ts";

/** Pods become ready in bursts. One pass covers a burst. */
const PASS_GAP_MS = 50;
/** Another replica's signal can be lost, and an abort must not wait for the next refresh. */
const SWEEP_MS = 2 * SECOND;

/** What the last pass found of a revision. With no revision, the pass failed, and this holds for any. */
export type Reports = Map<string, { revision?: number; report: TargetReport }>;

export interface ManagerParts extends PassParts {
  kubeConfig: KubeConfig;
  namespaces: string[];
  reports: Reports;
  log: Logger;
}

interface WatchedResource {
  task: Task;
  timers: Timers;
  configMaps: string[];
  isGone: boolean;
}

/** Reconciles each resource when it, its objects, its ConfigMaps or its agent change. Returns the way to stop. */
export function startManager(parts: ManagerParts): () => Promise<void> {
  const { api, store, clock, controller, reports, namespaces, log } = parts;
  const tracked = new Map<string, WatchedResource>();
  const stopping = new AbortController();
  setMaxListeners(0, stopping.signal);

  const reconcileResource = async (agent: string, watched: WatchedResource): Promise<number> => {
    const { namespace, name } = locationOf(agent);
    const resource = await api.find<AgentRollout>(AGENT_ROLLOUT, namespace, name);
    const [known] = await store.read((db) => findAgents(db, [agent]));
    const isGone = !resource || resource.metadata.deletionTimestamp !== undefined;
    if (known?.resource && (isGone || known.resource.uid !== resource.metadata.uid))
      await controller.release(agent, KUBERNETES);
    watched.isGone = isGone;
    if (isGone) {
      reports.delete(agent);
      return Infinity;
    }
    watched.configMaps = configMapReferences(resource.spec.template.spec).map((reference) => reference.name);
    return reconcile(beginPass(parts, agent, resource, watched.timers), async (revision, report) => {
      reports.set(agent, { revision, report });
      await controller.reconcile(agent);
    });
  };

  const reconcileOrReport = (agent: string, watched: WatchedResource): Promise<number> =>
    reconcileResource(agent, watched).catch(async (error: unknown) => {
      if (hasStatus(error, 409)) return clock.now();
      reports.set(agent, {
        report: { kind: "pending", note: `A call to Kubernetes failed: ${messageOf(error)}.` },
      });
      if ((await store.read((db) => findAgents(db, [agent]))).length > 0) await controller.reconcile(agent);
      throw error;
    });

  const wake = (agent: string): void => {
    const isWatched = namespaces.length === 0 || namespaces.includes(locationOf(agent).namespace);
    if (stopping.signal.aborted || !isWatched) return;
    const logFailure = (error: unknown): void =>
      log.error({ err: error, agent }, "could not reconcile a resource");
    const forgetIfGone = (): void => {
      if (watched.isGone) tracked.delete(agent);
    };
    const watched: WatchedResource = tracked.get(agent) ?? {
      task: createTask(clock, () => reconcileOrReport(agent, watched), logFailure, {
        gapMs: PASS_GAP_MS,
        onIdle: forgetIfGone,
      }),
      timers: new Map(),
      configMaps: [],
      isGone: false,
    };
    tracked.set(agent, watched);
    watched.task.wake();
  };

  const wakeOwner = ({ namespace, labels }: Metadata): void => {
    const owner = labels?.[OWNER_LABEL];
    if (owner) wake(agentOf({ namespace, name: owner }));
  };
  const wakeConfigMapUsers = (configMap: Metadata): void => {
    wakeOwner(configMap);
    for (const [agent, { configMaps }] of tracked) {
      if (configMaps.includes(configMap.name) && locationOf(agent).namespace === configMap.namespace)
        wake(agent);
    }
  };

  // It also finds the agents whose resource was deleted while there was no leader.
  const sweep = createTask(
    clock,
    async () => {
      const agents = await store.read(async (db) =>
        findAgents(
          db,
          (await agentNames(db)).filter((name) => name.includes(".")),
        ),
      );
      for (const { name, resource, desired } of agents)
        if (resource && reports.get(name)?.revision !== desired.revision) wake(name);
      return clock.now() + SWEEP_MS;
    },
    (error) => log.error({ err: error }, "could not list the agents"),
  );
  sweep.wake();
  const unlisten = store.listen((signal) => {
    if (signal.topic === "agent" && tracked.has(signal.agent)) wake(signal.agent);
  });

  const watch = (kind: Kind, onChange: (metadata: Metadata) => void, labelSelector?: string): void => {
    for (const namespace of namespaces.length > 0 ? namespaces : [undefined]) {
      const path = pathOf(kind, namespace);
      const onConnect = (): void => [...tracked.keys()].forEach(wake);
      const onFailure = (error: unknown): void =>
        log.warn({ path, cause: messageOf(error) }, "a watch failed, and is being retried");
      void watchUntil(
        parts.kubeConfig,
        { path, labelSelector, onChange, onConnect, onFailure },
        stopping.signal,
      );
    }
  };
  watch(AGENT_ROLLOUT, (metadata) => wake(agentOf(metadata)));
  watch(CONFIG_MAP, wakeConfigMapUsers);
  for (const kind of [DEPLOYMENT, POD, SERVICE, HTTP_ROUTE]) watch(kind, wakeOwner, OWNER_LABEL);

  return async () => {
    stopping.abort();
    unlisten();
    await Promise.all([sweep.stop(), ...[...tracked.values()].map(({ task }) => task.stop())]);
    reports.clear();
  };
}
