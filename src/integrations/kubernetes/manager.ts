import { setMaxListeners } from "node:events";
import type { KubeConfig } from "@kubernetes/client-node";
import { declarationOf } from "../../core/decide/rollout/driver.ts";
import { messageOf } from "../../core/refusal.ts";
import { SECOND } from "../../core/time/duration.ts";
import { createTask, type Task } from "../../core/time/task.ts";
import { agentNames, findAgents } from "../../store/agents.ts";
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
import { createPassQueue, type PassQueue, type QueueParts } from "./pass-queue.ts";
import { agentOf, locationOf } from "./resource.ts";
import { watchUntil } from "./watch.ts";
import { OWNER_LABEL } from "./workloads/manifests.ts";

/** Another replica's signal can be lost, and an abort must not wait for the next refresh. */
const SWEEP_MS = 2 * SECOND;

export interface ManagerParts extends QueueParts {
  kubeConfig: KubeConfig;
}

/** Reconciles each resource when it, its objects, its ConfigMaps or its agent change. Returns the way to stop. */
export function startManager(parts: ManagerParts): () => Promise<void> {
  const queue = createPassQueue(parts);
  const sweep = startSweep(parts, queue);
  const unlisten = parts.store.listen((signal) => {
    if (signal.topic === "agent" && queue.known.has(signal.agent)) queue.wake(signal.agent);
  });
  const watching = new AbortController();
  setMaxListeners(0, watching.signal);
  watchCluster(parts, queue, watching.signal);

  return async () => {
    watching.abort();
    unlisten();
    await Promise.all([sweep.stop(), queue.stop()]);
    parts.reports.clear();
  };
}

/** Wakes the agents whose split has had no pass. So it also finds a resource that was deleted while there was no leader. */
function startSweep({ store, clock, reports, log }: ManagerParts, queue: PassQueue): Task {
  const wakeUnreported = async (): Promise<number> => {
    const names = (await store.read(agentNames)).filter((name) => name.includes("."));
    for (const agent of await store.read((db) => findAgents(db, names))) {
      const isReported = reports.get(agent.name)?.revision === agent.desired.revision;
      if (declarationOf(agent) && !isReported) queue.wake(agent.name);
    }
    return clock.now() + SWEEP_MS;
  };
  const sweep = createTask(clock, wakeUnreported, (error) =>
    log.error({ err: error }, "could not list the agents"),
  );
  sweep.wake();
  return sweep;
}

function watchCluster(
  { kubeConfig, namespaces, log }: ManagerParts,
  queue: PassQueue,
  stop: AbortSignal,
): void {
  const wakeOwner = ({ namespace, labels }: Metadata): void => {
    const owner = labels?.[OWNER_LABEL];
    if (owner) queue.wake(agentOf({ namespace, name: owner }));
  };
  const wakeUsers = (configMap: Metadata): void => {
    wakeOwner(configMap);
    for (const [agent, { memory }] of queue.known) {
      const isBeside = locationOf(agent).namespace === configMap.namespace;
      if (isBeside && memory.configMaps.includes(configMap.name)) queue.wake(agent);
    }
  };
  const onConnect = (): void => [...queue.known.keys()].forEach(queue.wake);

  const watch = (kind: Kind, onChange: (metadata: Metadata) => void, labelSelector?: string): void => {
    for (const namespace of namespaces.length > 0 ? namespaces : [undefined]) {
      const path = pathOf(kind, namespace);
      const onFailure = (error: unknown): void =>
        log.warn({ path, cause: messageOf(error) }, "a watch failed, and is being retried");
      void watchUntil(kubeConfig, { path, labelSelector, onChange, onConnect, onFailure }, stop);
    }
  };
  watch(AGENT_ROLLOUT, (metadata) => queue.wake(agentOf(metadata)));
  watch(CONFIG_MAP, wakeUsers);
  for (const kind of [DEPLOYMENT, POD, SERVICE, HTTP_ROUTE]) watch(kind, wakeOwner, OWNER_LABEL);
}
