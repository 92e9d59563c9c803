import type { Logger } from "pino";
import { createTask, type Task } from "../../core/time/task.ts";
import { type ReconcileParts, type ResourceMemory, reconcileAgent } from "./reconcile-agent.ts";
import { locationOf } from "./resource.ts";

/** Pods become ready in bursts. One pass covers a burst. */
const PASS_GAP_MS = 50;

export interface QueueParts extends ReconcileParts {
  /** Empty for the whole cluster. */
  namespaces: string[];
  log: Logger;
}

/** Runs each resource's passes one at a time. */
export interface PassQueue {
  /** Asks for a pass soon. */
  wake(agent: string): void;
  /** The agents that have been woken, and whose resource is not known to be gone. */
  known: ReadonlyMap<string, { memory: ResourceMemory }>;
  stop(): Promise<void>;
}

export function createPassQueue(parts: QueueParts): PassQueue {
  const { clock, namespaces, log } = parts;
  const known = new Map<string, { task: Task; memory: ResourceMemory }>();
  let isStopped = false;

  const add = (agent: string): Task => {
    const memory: ResourceMemory = { timers: new Map(), configMaps: [], isGone: false };
    const logFailure = (error: unknown): void =>
      log.error({ err: error, agent }, "could not reconcile a resource");
    const forgetIfGone = (): void => {
      if (memory.isGone) known.delete(agent);
    };
    const options = { gapMs: PASS_GAP_MS, onIdle: forgetIfGone };
    const task = createTask(clock, () => reconcileAgent(parts, agent, memory), logFailure, options);
    known.set(agent, { task, memory });
    return task;
  };

  return {
    known,
    wake(agent: string): void {
      const isWatched = namespaces.length === 0 || namespaces.includes(locationOf(agent).namespace);
      if (isStopped || !isWatched) return;
      const task = known.get(agent)?.task ?? add(agent);
      task.wake();
    },
    async stop(): Promise<void> {
      isStopped = true;
      await Promise.all([...known.values()].map(({ task }) => task.stop()));
    },
  };
}
