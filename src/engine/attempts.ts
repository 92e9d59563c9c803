import { randomUUID } from "node:crypto";
import { isDeepStrictEqual } from "node:util";
import { type Attempt, CLAIM_MS, enteredStateAt, withLapsedClaim } from "../core/fix/attempt.ts";
import { type AttemptHistory, nextStep, type RunIntent } from "../core/fix/next-step.ts";
import { newAttempt } from "../core/fix/update-attempt.ts";
import {
  citedIds,
  fixedTextOf,
  possibleIdsInAttempt,
  withoutCitations,
  withoutIdsInSummaries,
} from "../core/operate/erasure/attempt-words.ts";
import { eraseInAttempt } from "../core/operate/erasure/erase.ts";
import { possibleIds } from "../core/operate/erasure/names.ts";
import { Refusal } from "../core/refusal.ts";
import type { Clock } from "../core/time/clock.ts";
import { attemptsOfTicket, findAttempt, removeAttempt, saveAttempt } from "../store/attempts.ts";
import { addAuditEntry } from "../store/audit.ts";
import { erasedIds, erasedSubjects } from "../store/erased.ts";
import { findOwners, noteOwners } from "../store/owners.ts";
import type { Db, WritableDb } from "../store/schema.ts";
import type { Store, Transaction } from "../store/store.ts";
import type { TicketRecord } from "./ticket-records.ts";

/** Called in the transaction in which an attempt has changed in a way that people see. It only adds jobs. */
export type AttemptListener = (transaction: Transaction, attempt: Attempt, before: Attempt) => Promise<void>;

export interface AttemptParts {
  store: Store;
  clock: Clock;
  onAttempt: AttemptListener;
}

export type ClaimAnswer = { attempt: Attempt; reason: null } | { attempt: null; reason: string };

export async function loadAttemptHistory(
  db: Db,
  { ticket, finding }: TicketRecord,
  now: number,
): Promise<AttemptHistory> {
  const attempts = await attemptsOfTicket(db, ticket.id);
  const reopened = finding?.tracking?.events.findLast(({ kind }) => kind === "reopened");
  return {
    attempts: attempts.map((attempt) => withLapsedClaim(attempt, now)),
    returnedAt: reopened?.at ?? null,
  };
}

/** Gives a ticket to one run, under the agent's lock, or says why not. The run chooses `claimId`, so it can ask again. */
export function claimTicket(
  { store, clock }: AttemptParts,
  record: TicketRecord,
  { claimId, intent, actor }: { claimId: string; intent: RunIntent; actor: string },
): Promise<ClaimAnswer> {
  const { agent, ticket } = record;
  return store.transaction([agent], async ({ db }) => {
    const now = clock.now();
    const history = await loadAttemptHistory(db, record, now);
    const last = history.attempts.at(-1);
    if (last?.claim.id === claimId && last.claim.until !== null) return { attempt: last, reason: null };

    const step = nextStep(history, intent);
    if (step.kind === "skip") return { attempt: null, reason: step.reason };
    if (step.kind === "publish") return { attempt: null, reason: "Another run has just drafted its fix." };
    const attempt =
      last && step.kind === "resume"
        ? { ...last, claim: { id: claimId, task: intent.task, until: now + CLAIM_MS } }
        : newAttempt(
            { id: ticket.id, agent },
            last,
            { claimId, task: intent.task, newCommentId: randomUUID() },
            now,
          );
    // If its claim had lapsed, this makes its end final.
    if (last) await saveAttempt(db, await withOwnersNoted(db, last, now));
    await saveAttempt(db, attempt);
    const detail = `Took the ticket ${ticket.link?.identifier ?? ticket.id} to ${intent.task}, in attempt ${attempt.number}.`;
    await addAuditEntry(db, { at: now, actor, action: "autofix", agent, detail });
    return { attempt, reason: null };
  });
}

/** Changes a stored attempt under its agent's lock. `change` returns null to remove it. */
export function changeAttempt(
  { store, clock, onAttempt }: AttemptParts,
  { agent, ticketId, number }: Pick<Attempt, "agent" | "ticketId" | "number">,
  change: (attempt: Attempt, now: number) => Attempt | null,
): Promise<Attempt | null> {
  return store.transaction([agent], async (transaction) => {
    const before = await findAttempt(transaction.db, ticketId, number);
    if (!before) throw new Refusal("not-found", `The ticket has no attempt ${number}.`);
    const changed = change(before, clock.now());
    if (!changed) {
      await removeAttempt(transaction.db, before);
      return null;
    }
    const after = await withOwnersNoted(transaction.db, changed, clock.now());
    if (!isDeepStrictEqual(after, before)) await saveAttempt(transaction.db, after);
    const shown = ({ state, reason, investigation }: Attempt): unknown => [state, reason, investigation];
    if (!isDeepStrictEqual(shown(after), shown(before))) await onAttempt(transaction, after, before);
    return after;
  });
}

/** An attempt as it may be stored: with ids only in its citations, and none that was erased or expired while its run worked. */
async function withOwnersNoted(db: WritableDb, attempt: Attempt, now: number): Promise<Attempt> {
  const { agent } = attempt;
  const words = possibleIdsInAttempt(attempt);
  const allWords = [...words, ...possibleIds(fixedTextOf(attempt))];
  const erased = new Set([
    ...(await erasedIds(db, agent, allWords)),
    ...(await erasedSubjects(db, allWords)).keys(),
  ]);
  const owners = await findOwners(db, agent, words);
  const expired = citedIds(attempt).filter((id) => !owners.has(id));
  const owned = withoutCitations(withoutIdsInSummaries(attempt, [...owners.keys(), ...expired]), expired);
  const kept = eraseInAttempt(owned, (word) => erased.has(word), now);
  const lifetime = { exampleAt: enteredStateAt(kept) };
  await noteOwners(
    db,
    agent,
    citedIds(kept).map((id) => ({ id, lifetime })),
  );
  return kept;
}
