import { setImmediate } from "node:timers/promises";
import type { Logger } from "pino";
import type { Split } from "../../core/decide/split/split.ts";
import type { Clock } from "../../core/time/clock.ts";
import { SECOND } from "../../core/time/duration.ts";
import { inBatches } from "../../core/time/slices.ts";
import { createTask } from "../../core/time/task.ts";
import { batchReads } from "../../store/batch-reads.ts";
import type { Store } from "../../store/store.ts";

const SWEEP_MS = 2 * SECOND;
const AGENTS_IN_SWEEP = 100;
/** Answers are written after the loop that releases them, so only this many are released in one turn. */
const ANSWERS_IN_TURN = 500;

/** The splits of the agents that exist, as clients are to get them. */
export type ReadSplits = (agents: string[]) => Promise<Map<string, Split>>;

export interface SplitWatch {
  current(agent: string): Promise<Split | null>;
  /** The agent's split as soon as its revision is not `revision`, or as it stands when `waitMs` is up. */
  next(agent: string, revision: number, waitMs: number): Promise<Split | null>;
  /** Answers everyone who is waiting. */
  stop(): Promise<void>;
}

interface Waiter {
  revision: number;
  finish(split?: Split): void;
}

/** Long polling for splits. However many clients ask for an agent's split or wait on it, they share their reads. */
export function watchSplits(
  { store, clock, log }: { store: Store; clock: Clock; log: Logger },
  readSplits: ReadSplits,
): SplitWatch {
  const waiters = new Map<string, Set<Waiter>>();
  const batchedRead = batchReads(readSplits);
  const current = async (agent: string): Promise<Split | null> => (await batchedRead(agent)) ?? null;
  const logFailure = (error: unknown): void => log.error({ err: error }, "could not read the splits");
  let stopped = false;

  const answerWaiters = async (agent: string): Promise<void> => {
    // Taken before the read, so that a waiter who comes meanwhile with a newer split is not given an older one.
    const waiting = [...(waiters.get(agent) ?? [])];
    const split = await current(agent);
    if (!split) return;
    const outdated = waiting.filter(({ revision }) => revision !== split.revision);
    for (const batch of inBatches(outdated, ANSWERS_IN_TURN)) {
      for (const waiter of batch) waiter.finish(split);
      await setImmediate();
    }
  };

  const sweepAll = async (): Promise<number> => {
    for (const agents of inBatches([...waiters.keys()], AGENTS_IN_SWEEP))
      await Promise.all(agents.map(answerWaiters));
    return clock.now() + SWEEP_MS;
  };
  const sweep = createTask(clock, sweepAll, logFailure);
  sweep.wake();
  const unlisten = store.listen((signal) => {
    if (signal.topic === "agent" && waiters.has(signal.agent)) answerWaiters(signal.agent).catch(logFailure);
  });

  return {
    current,
    async next(agent: string, revision: number, waitMs: number): Promise<Split | null> {
      if (stopped || waitMs === 0) return current(agent);
      const agentWaiters = waiters.get(agent) ?? new Set();
      waiters.set(agent, agentWaiters);
      const waiter: Waiter = { revision, finish: () => {} };
      const finished = new Promise<Split | undefined>((resolve) => {
        waiter.finish = resolve;
      });
      // Joining before the first read leaves no gap in which a change could be missed.
      agentWaiters.add(waiter);
      const cancel = clock.at(clock.now() + waitMs, () => waiter.finish());
      try {
        const split = await current(agent);
        if ((split?.revision ?? 0) !== revision) return split;
        return (await finished) ?? (await current(agent));
      } finally {
        cancel();
        agentWaiters.delete(waiter);
        if (agentWaiters.size === 0) waiters.delete(agent);
      }
    },
    async stop(): Promise<void> {
      stopped = true;
      unlisten();
      for (const agentWaiters of waiters.values()) for (const waiter of agentWaiters) waiter.finish();
      await sweep.stop();
    },
  };
}
