import { setImmediate } from "node:timers/promises";
import { Refusal } from "../input/refusal.ts";
import { isLive } from "../rollout/rollout.ts";
import { latestRollout } from "../store/agents.ts";
import type { Db } from "../store/schema.ts";
import type { Store, Transaction } from "../store/store.ts";
import type { Clock } from "../time/clock.ts";
import { absorb, type Books, type Entry, interactionIdOf, type Receipt } from "./absorb.ts";
import { noteClusters } from "./clusters.ts";
import { loadInteractions, saveInteractions } from "./interactions.ts";
import { MAX_BATCH } from "./records.ts";
import { notePoint } from "./timeline.ts";
import { countTraffic } from "./traffic.ts";
import { loadLedger, loadSubjects, saveLedger, saveSubjects } from "./windows.ts";

/** Records that may wait for a commit. Past this, callers are told to come back. */
const MAX_WAITING = 100 * MAX_BATCH;

/** Resolves once the records are on disk. */
export type Intake = (agent: string, entries: Entry[]) => Promise<Receipt>;

/** Takes the transcripts of a commit into that commit. Without one, they are dropped. */
export type KeepTranscripts = (
  transaction: Transaction,
  batch: Pick<Books, "rollout" | "transcripts"> & { agent: string; now: number },
) => Promise<void>;

interface Request {
  agent: string;
  entries: Entry[];
  arrivedAt: number;
  resolve(receipt: Receipt): void;
  reject(error: unknown): void;
}

/** Requests that arrive together share a commit, which is kept small enough not to delay a rollback. */
export function createIntake(store: Store, clock: Clock, keepTranscripts?: KeepTranscripts): Intake {
  const waiting: Request[] = [];
  let waitingRecords = 0;
  let draining = false;

  const takeShare = (): Request[] => {
    let records = 0;
    const past = waiting.findIndex(({ entries }, index) => {
      records += entries.length;
      return index > 0 && records > MAX_BATCH;
    });
    const taken = waiting.splice(0, past < 0 ? waiting.length : past);
    for (const { entries } of taken) waitingRecords -= entries.length;
    return taken;
  };

  const drain = async (): Promise<void> => {
    draining = true;
    while (waiting.length > 0) {
      await setImmediate();
      const requests = takeShare();
      const agents = [...new Set(requests.map(({ agent }) => agent))];
      try {
        const receipts = await store.write(agents, (transaction) =>
          commit(transaction, agents, requests, keepTranscripts),
        );
        for (const [request, receipt] of receipts) request.resolve(receipt);
      } catch (error) {
        for (const request of requests) request.reject(error);
      }
    }
    draining = false;
  };

  return async (agent, entries) => {
    if (entries.length === 0) return { accepted: 0, duplicates: 0, rejected: [], uncounted: {} };
    if (waitingRecords + entries.length > MAX_WAITING) {
      throw new Refusal("busy", "Too many records are waiting to be stored. Send these again shortly.");
    }
    return new Promise((resolve, reject) => {
      waiting.push({ agent, entries, arrivedAt: clock.now(), resolve, reject });
      waitingRecords += entries.length;
      if (!draining) void drain();
    });
  };
}

async function commit(
  transaction: Transaction,
  agents: string[],
  all: Request[],
  keepTranscripts: KeepTranscripts | undefined,
): Promise<Map<Request, Receipt>> {
  const { db, signal } = transaction;
  const receipts = new Map<Request, Receipt>();
  for (const agent of agents) {
    const requests = all.filter((request) => request.agent === agent);
    const books = await loadBooks(
      db,
      agent,
      requests.flatMap(({ entries }) => entries),
    );
    for (const request of requests) receipts.set(request, absorb(books, request.entries, request.arrivedAt));
    if (books.changed.size === 0) continue;
    const now = requests[0]?.arrivedAt ?? 0;
    await saveBooks(db, agent, books, now);
    if (books.transcripts.length > 0) await keepTranscripts?.(transaction, { ...books, agent, now });
    if (books.open) signal({ topic: "evidence", agent });
  }
  return receipts;
}

async function loadBooks(db: Db, agent: string, entries: Entry[]): Promise<Books> {
  const rollout = await latestRollout(db, agent);
  const interactions = await loadInteractions(db, agent, [...new Set(entries.map(interactionIdOf))]);
  const ledger = rollout && isLive(rollout) ? await loadLedger(db, rollout) : null;
  if (!rollout || !ledger) return { rollout, open: null, interactions, changed: new Map(), transcripts: [] };

  const named = [
    ...entries.flatMap((entry) => (entry.kind === "refused" || entry.kind === "panel" ? [] : entry.record)),
    ...interactions.values(),
  ].flatMap(({ subject }) => subject ?? []);
  const subjects = await loadSubjects(db, ledger, [...new Set(named)]);
  return { rollout, open: { rollout, ledger, subjects }, interactions, changed: new Map(), transcripts: [] };
}

async function saveBooks(
  db: Db,
  agent: string,
  { open, interactions, changed }: Books,
  now: number,
): Promise<void> {
  const saved = [...changed.values()];
  await saveInteractions(db, agent, saved);
  await countTraffic(
    db,
    agent,
    saved.filter(({ id }) => !interactions.has(id)).map(({ model }) => model),
    now,
  );
  const errors = saved.flatMap(({ id, errors }) => errors.slice(interactions.get(id)?.errors.length));
  await noteClusters(
    db,
    agent,
    errors.map(({ cluster }) => cluster),
    now,
  );
  if (!open) return;
  notePoint(open.ledger, open.rollout.policy, now);
  await saveSubjects(db, open.ledger, open.subjects);
  await saveLedger(db, open.ledger);
}
