import { setMaxListeners } from "node:events";
import type { Agent } from "../../core/decide/rollout/agent.ts";
import { messageOf } from "../../core/refusal.ts";
import { SECOND } from "../../core/time/duration.ts";
import { createTask, type Task } from "../../core/time/task.ts";
import { agentNames, findAgents } from "../../store/agents.ts";
import type { ClusterAccess } from "./access.ts";
import { argoRollouts } from "./argo/index.ts";
import type { ClusterDriver } from "./config.ts";
import { flagger } from "./flagger/index.ts";
import {
  AGENT_ROLLOUT,
  CONFIG_MAP,
  DEPLOYMENT,
  HTTP_ROUTE,
  type Kind,
  type KubeObject,
  type Metadata,
  POD,
  pathOf,
  RESOURCE_KINDS,
  SERVICE,
} from "./kinds.ts";
import { isGated } from "./outside/annotations.ts";
import { followAgent } from "./outside/follow-agent.ts";
import type { FollowMemory, OutsideController } from "./outside/outside-controller.ts";
import { createPassQueue, type PassQueue, type QueueParts } from "./pass-queue.ts";
import {
  type ReconcileParts,
  type ResourceMemory,
  reconcileAgent,
  specVersionOf,
} from "./reconcile-agent.ts";
import { agentOf, locationOf } from "./resource.ts";
import { type Watcher, watchUntil } from "./watch.ts";
import { OWNER_LABEL } from "./workloads/manifests.ts";
import { createRecentLists } from "./workloads/recent-lists.ts";

/** Another replica's signal can be lost, and an abort must not wait for the next refresh. */
const SWEEP_MS = 2 * SECOND;

export interface ManagerParts extends QueueParts, ReconcileParts {
  access: ClusterAccess;
  controllers: ClusterDriver[];
}

const STARTERS: Record<ClusterDriver, (parts: ManagerParts, stop: AbortSignal) => PassQueue> = {
  "agent-rollout": manageAgentRollouts,
  argo: (parts, stop) => followController(parts, argoRollouts, stop),
  flagger: (parts, stop) => followController(parts, flagger, stop),
};

/** Runs a pass for each resource when it, its objects or its agent change. Returns the way to stop. */
export function startManager(parts: ManagerParts): () => Promise<void> {
  const watching = new AbortController();
  setMaxListeners(0, watching.signal);
  const queues = new Map<string, PassQueue>();
  for (const driver of new Set(parts.controllers))
    queues.set(driver, STARTERS[driver](parts, watching.signal));
  const sweep = startSweep(parts, queues);
  const unlisten = parts.store.listen((signal) => {
    if (signal.topic !== "agent") return;
    for (const queue of queues.values())
      if (queue.known.has(signal.agent)) void wakeOnSignal(parts, queue, signal.agent);
  });

  return async () => {
    watching.abort();
    unlisten();
    await Promise.all([sweep, ...queues.values()].map((one) => one.stop()));
    parts.reports.clear();
  };
}

async function wakeOnSignal({ store, reports }: ManagerParts, queue: PassQueue, name: string): Promise<void> {
  const [agent] = await store.read((db) => findAgents(db, [name])).catch(() => []);
  // Until its first rollout, a signal tells of what its own pass did.
  const isOwnChange = agent?.rolloutId === null && reports.get(name)?.revision === agent.desired.revision;
  if (!isOwnChange) wakeAgent(queue, name, agent);
}

/** One that has had a rollout goes ahead of the others until its split is applied, since that may be a rollback. */
function wakeAgent(queue: PassQueue | undefined, name: string, agent: Agent | undefined): void {
  if (agent?.rolloutId && agent.appliedRevision < agent.served.revision) queue?.hurry(name);
  else queue?.wake(name);
}

/** Wakes the agents whose split has had no pass. So it also finds a resource that was deleted while there was no leader. */
function startSweep({ store, clock, reports, log }: ManagerParts, queues: Map<string, PassQueue>): Task {
  const wakeUnreported = async (): Promise<number> => {
    const names = (await store.read(agentNames)).filter((name) => name.includes("."));
    for (const agent of await store.read((db) => findAgents(db, names))) {
      const { name, desired, driver } = agent;
      if (reports.get(name)?.revision !== desired.revision) wakeAgent(queues.get(driver.kind), name, agent);
    }
    return clock.now() + SWEEP_MS;
  };
  const sweep = createTask(clock, wakeUnreported, (error) =>
    log.error({ err: error }, "could not list the agents"),
  );
  sweep.wake();
  return sweep;
}

/** The agent of the AgentRollout that an object is labelled for. */
function ownerOf({ namespace, labels }: Metadata): string | null {
  const name = labels?.[OWNER_LABEL];
  return name ? agentOf({ namespace, name }) : null;
}

function manageAgentRollouts(parts: ManagerParts, stop: AbortSignal): PassQueue {
  const queue = createPassQueue<ResourceMemory>(
    parts,
    () => ({ timers: new Map(), recentLists: createRecentLists(parts.clock), configMaps: [] }),
    (agent, memory) => reconcileAgent(parts, agent, memory),
  );
  const wakeOwner = (metadata: Metadata): void => {
    const owner = ownerOf(metadata);
    if (owner) queue.wake(owner);
  };
  const memoryOfOwner = (metadata: Metadata): ResourceMemory | undefined =>
    queue.known.get(ownerOf(metadata) ?? "")?.memory;
  const noteAndWakeOwner = (metadata: Metadata, isDeleted: boolean): void => {
    memoryOfOwner(metadata)?.recentLists.noteWatched(metadata, isDeleted);
    wakeOwner(metadata);
  };
  // Outside a rollout no crash counts, and a Deployment tells of its pods' readiness.
  const wakeIfLive = (metadata: Metadata): void => {
    if (memoryOfOwner(metadata)?.hasLiveRollout) wakeOwner(metadata);
  };
  const wakeUsers = (configMap: Metadata, isDeleted: boolean): void => {
    noteAndWakeOwner(configMap, isDeleted);
    for (const [agent, { memory }] of queue.known) {
      const isUsed = memory.configMaps.includes(configMap.name);
      if (isUsed && locationOf(agent).namespace === configMap.namespace) queue.wake(agent);
    }
  };
  const watch = watcherFor(parts, stop, () => {
    for (const { memory } of queue.known.values()) memory.recentLists.forget();
    wakeAll(queue);
  });
  watch(AGENT_ROLLOUT, (metadata, isDeleted) => {
    // A change of the status alone is the last pass's own.
    const agent = agentOf(metadata);
    if (isDeleted || queue.known.get(agent)?.memory.spec !== specVersionOf(metadata)) queue.wake(agent);
  });
  watch(CONFIG_MAP, wakeUsers);
  watch(SERVICE, noteAndWakeOwner, OWNER_LABEL);
  for (const kind of [DEPLOYMENT, HTTP_ROUTE]) watch(kind, wakeOwner, OWNER_LABEL);
  watch(POD, wakeIfLive, OWNER_LABEL);
  return queue;
}

function followController<Resource extends KubeObject>(
  parts: ManagerParts,
  outside: OutsideController<Resource>,
  stop: AbortSignal,
): PassQueue {
  const queue = createPassQueue<FollowMemory>(
    parts,
    () => ({}),
    (agent, memory) => followAgent(parts, outside, agent, memory),
  );
  const watch = watcherFor(parts, stop, () => wakeAll(queue));
  watch(RESOURCE_KINDS[outside.driver], (metadata) => {
    if (isGated(metadata) || queue.known.has(agentOf(metadata))) queue.wake(agentOf(metadata));
  });
  return queue;
}

type Watch = (kind: Kind, onChange: Watcher["onChange"], labelSelector?: string) => void;

function wakeAll(queue: PassQueue): void {
  for (const agent of [...queue.known.keys()]) queue.wake(agent);
}

function watcherFor(
  { access, namespaces, log }: ManagerParts,
  stop: AbortSignal,
  onConnect: () => void,
): Watch {
  return (kind, onChange, labelSelector) => {
    for (const namespace of namespaces.length > 0 ? namespaces : [undefined]) {
      const path = pathOf(kind, namespace);
      const onFailure = (error: unknown): void =>
        log.warn({ path, cause: messageOf(error) }, "a watch failed, and is being retried");
      void watchUntil(access, { path, labelSelector, onChange, onConnect, onFailure }, stop);
    }
  };
}
