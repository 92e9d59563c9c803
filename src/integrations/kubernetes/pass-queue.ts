import pLimit from "p-limit";
import type { Logger } from "pino";
import type { Clock } from "../../core/time/clock.ts";
import { createTask, type Task } from "../../core/time/task.ts";
import { locationOf } from "./resource.ts";

/** Pods become ready in bursts. One pass covers a burst. */
const PASS_GAP_MS = 50;
/** When many resources are busy, their changes gather while they wait for a turn, so they need fewer passes. */
const PASSES_AT_ONCE = 4;

export interface QueueParts {
  clock: Clock;
  /** Empty for the whole cluster. */
  namespaces: string[];
  log: Logger;
}

/** Runs each resource's passes one at a time. `Memory` is what is kept of a resource from one pass to the next. */
export interface PassQueue<Memory = unknown> {
  /** Asks for a pass soon. */
  wake(agent: string): void;
  /** Asks for one that waits for no other resource, as a rollback must not. */
  hurry(agent: string): void;
  /** The agents that have been woken, and whose resource is not known to be gone. */
  known: ReadonlyMap<string, { memory: Memory }>;
  stop(): Promise<void>;
}

interface Entry<Memory> {
  task: Task;
  memory: Memory;
  /** Set while its pass waits for a turn. Calling it starts the pass without one. */
  startNow?: () => void;
  isUrgent: boolean;
}

/** `runPass` returns when the next pass is due, and Infinity once the resource is gone. */
export function createPassQueue<Memory>(
  { clock, namespaces, log }: QueueParts,
  newMemory: () => Memory,
  runPass: (agent: string, memory: Memory) => Promise<number>,
): PassQueue<Memory> {
  const known = new Map<string, Entry<Memory>>();
  const inTurn = pLimit(PASSES_AT_ONCE);
  let isStopped = false;

  const passInTurn = (agent: string, entry: Entry<Memory>): Promise<number> =>
    new Promise((resolve, reject) => {
      let pass: Promise<void> | undefined;
      const start = (): Promise<void> => {
        if (pass) return Promise.resolve();
        Object.assign(entry, { startNow: undefined, isUrgent: false });
        pass = (isStopped ? Promise.resolve(Infinity) : runPass(agent, entry.memory)).then(resolve, reject);
        return pass;
      };
      entry.startNow = start;
      void (entry.isUrgent ? start() : inTurn(start));
    });

  const add = (agent: string): Entry<Memory> => {
    const logFailure = (error: unknown): void =>
      log.error({ err: error, agent }, "could not reconcile a resource");
    const options = { gapMs: PASS_GAP_MS, onIdle: () => known.delete(agent) };
    const task = createTask(clock, () => passInTurn(agent, entry), logFailure, options);
    const entry: Entry<Memory> = { task, memory: newMemory(), isUrgent: false };
    known.set(agent, entry);
    return entry;
  };

  const wake = (agent: string, isUrgent: boolean): void => {
    const isWatched = namespaces.length === 0 || namespaces.includes(locationOf(agent).namespace);
    if (isStopped || !isWatched) return;
    const entry = known.get(agent) ?? add(agent);
    entry.isUrgent ||= isUrgent;
    // A pass that has not begun will see this change too.
    if (!entry.startNow) entry.task.wake();
    else if (isUrgent) entry.startNow();
  };

  return {
    known,
    wake: (agent) => wake(agent, false),
    hurry: (agent) => wake(agent, true),
    async stop(): Promise<void> {
      isStopped = true;
      await Promise.all([...known.values()].map(({ task }) => task.stop()));
    },
  };
}
