import type { Logger } from "pino";
import type { Split } from "../split/split.ts";
import { findAgents } from "../store/agents.ts";
import type { Store } from "../store/store.ts";
import { createAlarm } from "../time/alarm.ts";
import type { Clock } from "../time/clock.ts";
import { SECOND } from "../time/duration.ts";

const SWEEP_MS = 2 * SECOND;

export interface SplitWatch {
  /** The agent's split as soon as its revision is not `revision`, or as it stands when `waitMs` is up. */
  next(agent: string, revision: number, waitMs: number): Promise<Split | null>;
  /** Answers everyone who is waiting. */
  stop(): Promise<void>;
}

interface Waiter {
  revision: number;
  finish(split?: Split): void;
}

/** However many clients wait on an agent, a change costs one read. */
export function watchSplits({ store, clock, log }: { store: Store; clock: Clock; log: Logger }): SplitWatch {
  const waiters = new Map<string, Set<Waiter>>();
  const changed = new Set<string>();
  let sweepAt = 0;
  let stopped = false;

  const check = async (): Promise<number> => {
    const sweeps = clock.now() >= sweepAt;
    if (sweeps) sweepAt = clock.now() + SWEEP_MS;
    // Taken before the read, so that a waiter who comes meanwhile with a newer split is not given an older one.
    const names = [...(sweeps ? waiters.keys() : changed)];
    const waiting = new Map(names.map((name) => [name, [...(waiters.get(name) ?? [])]]));
    changed.clear();
    for (const { name, served } of await store.read((db) => findAgents(db, names))) {
      for (const waiter of waiting.get(name) ?? [])
        if (waiter.revision !== served.revision) waiter.finish(served);
    }
    return sweepAt;
  };
  const alarm = createAlarm(clock, check, (error) => log.error({ err: error }, "could not read the splits"));
  const unlisten = store.listen((signal) => {
    if (signal.topic !== "agent" || !waiters.has(signal.agent)) return;
    changed.add(signal.agent);
    alarm.ring();
  });
  alarm.ring();

  const read = async (agent: string): Promise<Split | null> =>
    (await store.read((db) => findAgents(db, [agent])))[0]?.served ?? null;

  return {
    async next(agent: string, revision: number, waitMs: number): Promise<Split | null> {
      if (stopped || waitMs === 0) return read(agent);
      const own = waiters.get(agent) ?? new Set();
      waiters.set(agent, own);
      const waiter: Waiter = { revision, finish: () => {} };
      const finished = new Promise<Split | undefined>((resolve) => {
        waiter.finish = resolve;
      });
      // Joining before the first read leaves no gap in which a change could be missed.
      own.add(waiter);
      const cancel = clock.at(clock.now() + waitMs, () => waiter.finish());
      try {
        const current = await read(agent);
        return (current?.revision ?? 0) !== revision ? current : ((await finished) ?? (await read(agent)));
      } finally {
        cancel();
        own.delete(waiter);
        if (own.size === 0) waiters.delete(agent);
      }
    },
    async stop(): Promise<void> {
      stopped = true;
      unlisten();
      for (const own of waiters.values()) for (const waiter of own) waiter.finish();
      await alarm.stop();
    },
  };
}
