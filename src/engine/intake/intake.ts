import { setImmediate } from "node:timers/promises";
import { needsGateReading } from "../../core/decide/rollout/read-rollout.ts";
import {
  applyRecords,
  type IntakeBatch,
  type IntakeEntry,
  shiftTimes,
} from "../../core/measure/evidence/apply-records.ts";
import { emptyReceipt, type Receipt } from "../../core/measure/evidence/receipt.ts";
import { MAX_BATCH } from "../../core/measure/evidence/records.ts";
import { newAlias } from "../../core/operate/erasure/digests.ts";
import { Refusal } from "../../core/refusal.ts";
import type { Clock } from "../../core/time/clock.ts";
import type { Signal } from "../../store/database/connection.ts";
import { eraseIds } from "../../store/erasure.ts";
import type { Store, Transaction } from "../../store/store.ts";
import { createIntakeCaches, type IntakeCaches, loadBatches, saveBatches } from "./batches.ts";
import { halves, isTemporary, storeIsolatingFaults } from "./isolate-faults.ts";

/** Requests join a commit up to this many records. SQLite blocks the event loop for as long as one takes. */
const RECORDS_IN_COMMIT = { sqlite: 500, postgres: 2000 };
/** After a quiet spell, a commit waits for more requests while each turn of the event loop brings some, up to this many. */
const GATHERING_TURNS = 8;

/** Records that may wait for a commit. Past this, requests are refused as busy, and callers retry. */
const MAX_WAITING = 100 * MAX_BATCH;

/** Resolves once the records are on disk. */
export type Intake = (agent: string, entries: IntakeEntry[]) => Promise<Receipt>;

/** Takes the transcripts of a commit into that commit. Without one, they are dropped. */
export type KeepTranscripts = (transaction: Transaction, batch: IntakeBatch, now: number) => Promise<void>;

export interface IntakeHooks {
  keepTranscripts?: KeepTranscripts;
  /** Hears why a record, or its transcript, could not be stored. */
  onFault?(error: unknown, agent: string): void;
}

interface IntakeRequest {
  agent: string;
  entries: IntakeEntry[];
  arrivedAt: number;
  resolve(receipt: Receipt): void;
  reject(error: unknown): void;
}

/** Group commit: requests that arrive together share a commit, which is kept small enough not to delay a rollback. */
export function createIntake(
  store: Store,
  clock: Clock,
  { keepTranscripts, onFault }: IntakeHooks = {},
): Intake {
  const waiting: IntakeRequest[] = [];
  let waitingRecords = 0;
  let draining = false;
  const caches = createIntakeCaches();
  const commitSize = RECORDS_IN_COMMIT[store.engine];

  const takeOneCommit = (): IntakeRequest[] => {
    let records = 0;
    const firstLeftOut = waiting.findIndex(({ entries }, index) => {
      records += entries.length;
      return index > 0 && records > commitSize;
    });
    const taken = waiting.splice(0, firstLeftOut < 0 ? waiting.length : firstLeftOut);
    for (const { entries } of taken) waitingRecords -= entries.length;
    return taken;
  };

  const gather = async (): Promise<void> => {
    for (let turn = 0, before = 0; turn < GATHERING_TURNS && waitingRecords > before; turn++) {
      before = waitingRecords;
      await setImmediate();
      if (waitingRecords >= commitSize) break;
    }
  };

  const commitTogether = async (requests: IntakeRequest[]): Promise<void> => {
    const agents = [...new Set(requests.map(({ agent }) => agent))];
    try {
      const { receipts, signals } = await store.transaction(agents, (transaction) =>
        commit(transaction, requests, { clock, caches, keepTranscripts }),
      );
      store.send(await signals);
      const answer = (): void => {
        for (const [request, receipt] of receipts) request.resolve(receipt);
      };
      // The next commit goes first, so that these answers are written while it waits for the disk.
      if (waiting.length > 0) setTimeout(answer);
      else answer();
    } catch (error) {
      if (requests.length === 1 || isTemporary(error)) {
        for (const request of requests) request.reject(error);
      } else {
        // One request's fault must not cost those that only arrived with it.
        for (const half of halves(requests)) await commitTogether(half);
      }
    }
    // SQLite has one connection. Without this turn, each statement of a rollback would wait for a whole commit.
    await setImmediate();
  };

  const drain = async (): Promise<void> => {
    draining = true;
    await gather();
    while (waiting.length > 0) await commitTogether(takeOneCommit());
    draining = false;
  };

  const enqueue = (agent: string, entries: IntakeEntry[], arrivedAt: number): Promise<Receipt> =>
    new Promise((resolve, reject) => {
      waiting.push({ agent, entries, arrivedAt, resolve, reject });
      waitingRecords += entries.length;
      if (!draining) void drain();
    });

  return async (agent, entries) => {
    if (entries.length === 0) return emptyReceipt();
    if (waitingRecords + entries.length > MAX_WAITING) {
      throw new Refusal("busy", "Too many records are waiting to be stored. Send these again shortly.");
    }
    const arrivedAt = clock.now();
    return storeIsolatingFaults(
      entries,
      (some) => enqueue(agent, some, arrivedAt),
      (error) => onFault?.(error, agent),
    );
  };
}

interface CommitParts {
  clock: Clock;
  caches: IntakeCaches;
  keepTranscripts: KeepTranscripts | undefined;
}

interface Committed {
  receipts: [IntakeRequest, Receipt][];
  signals: Promise<Signal[]>;
}

async function commit(
  transaction: Transaction,
  requests: IntakeRequest[],
  { clock, caches, keepTranscripts }: CommitParts,
): Promise<Committed> {
  const entries = new Map<string, IntakeEntry[]>(requests.map(({ agent }) => [agent, []]));
  for (const request of requests) entries.get(request.agent)?.push(...request.entries);
  const batches = await loadBatches(transaction.db, entries, caches);
  const now = clock.now();
  const receipts = requests.map((request): [IntakeRequest, Receipt] => {
    const batch = batches.get(request.agent) as IntakeBatch;
    // A window that seems to open in the future was opened by a replica whose clock is ahead.
    const openedAt = batch.open?.rollout.windows.at(-1)?.openedAt ?? 0;
    if (openedAt <= now) return [request, applyRecords(batch, request.entries, request.arrivedAt)];
    // Its true start is unknown, so every reply counts as served in it.
    shiftTimes(request.entries, Infinity);
    return [request, applyRecords(batch, request.entries, openedAt)];
  });

  const changed = [...batches.values()].filter(
    ({ changed, changedSenders }) => changed.size > 0 || changedSenders.size > 0,
  );
  await saveBatches(transaction.db, changed, now, caches);
  for (const batch of changed) {
    if (batch.transcripts.length > 0) await keepTranscripts?.(transaction, batch, now);
  }
  for (const { agent, lateIds } of batches.values()) {
    if (lateIds.size > 0) await eraseIds(transaction.db, { agent, alias: newAlias(), now }, [...lateIds]);
  }
  return { receipts, signals: signalsAfterTurn(changed, now) };
}

/** A signal for each agent whose gate has something to say. It begins a turn later, while the commit waits for the disk. */
async function signalsAfterTurn(changed: IntakeBatch[], now: number): Promise<Signal[]> {
  await setImmediate();
  const isDue = ({ open }: IntakeBatch): boolean => {
    try {
      return open !== null && needsGateReading(open.rollout, open.windowState, now);
    } catch {
      // The records are stored all the same. The control loop will meet the same error, and log it.
      return true;
    }
  };
  return changed.filter(isDue).map(({ agent }) => ({ topic: "evidence", agent }));
}
