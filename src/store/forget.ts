import { isDeepStrictEqual } from "node:util";
import { type Expression, type SqlBool, sql } from "kysely";
import type { Attempt } from "../core/fix/attempt.ts";
import type { AuditEntry } from "../core/operate/audit/entry.ts";
import { subjectDigest } from "../core/operate/erasure/digests.ts";
import type { Forgotten } from "../core/operate/erasure/erase.ts";
import {
  eraseInAttempt,
  forgetInObservation,
  forgetInRollbackTicket,
} from "../core/operate/erasure/erase.ts";
import { namesSubject } from "../core/operate/erasure/names.ts";
import type { Presentation } from "../core/report/findings/finding-ticket.ts";
import { wordFindingTicket } from "../core/report/findings/finding-ticket.ts";
import type { TicketText } from "../core/report/ticket/ticket.ts";
import { attemptsOfAgent, findAttempt, replaceAttempt } from "./attempts.ts";
import { findFinding } from "./findings.ts";
import type { WritableDb } from "./schema.ts";
import { findTicketOfRollout } from "./tickets.ts";

// Findings, tickets and the like outlast the interactions that they give as examples.

/** A finding's ticket is worded once, to be filed. After that the tracker has the words, and nothing here reads them. */
export async function forgetInFinding(
  db: WritableDb,
  id: string,
  forgotten: Forgotten,
  presentation: Presentation,
): Promise<void> {
  const finding = await findFinding(db, id);
  if (!finding) return;
  const observation = forgetInObservation(finding.observation, forgotten);
  if (!isDeepStrictEqual(observation, finding.observation))
    await db
      .updateTable("findings")
      .set({ observation: JSON.stringify(observation) })
      .where("id", "=", id)
      .execute();
  if (!finding.tracking || finding.rolloutId) return;
  const text = finding.ticket ? null : wordFindingTicket({ ...finding, observation }, presentation);
  await replaceTicketText(db, finding.tracking.ticketId, text);
}

export async function forgetInTicket(db: WritableDb, rolloutId: string, forgotten: Forgotten): Promise<void> {
  const ticket = await findTicketOfRollout(db, rolloutId);
  if (!ticket?.text) return;
  const text = forgetInRollbackTicket(ticket.text, forgotten);
  if (text !== ticket.text) await replaceTicketText(db, ticket.id, text);
}

/** A run may be changing the attempt meanwhile, and then it is read again. */
export async function forgetInAttempt(
  db: WritableDb,
  read: Attempt,
  forget: (attempt: Attempt) => Attempt,
): Promise<void> {
  let attempt: Attempt | null = read;
  while (attempt) {
    const without = forget(attempt);
    if (isDeepStrictEqual(without, attempt) || (await replaceAttempt(db, attempt, without))) return;
    attempt = await findAttempt(db, read.ticketId, read.number);
  }
}

async function replaceTicketText(db: WritableDb, id: string, text: TicketText | null): Promise<void> {
  await db
    .updateTable("tickets")
    .set({ content: text && JSON.stringify(text) })
    .where("id", "=", id)
    .execute();
}

/** Everything of one agent's that can name an interaction or quote a masked error. */
export async function forgetInAgent(
  db: WritableDb,
  agent: string,
  forgotten: Forgotten,
  { now, ...presentation }: Presentation & { now: number },
): Promise<void> {
  for (const { id } of await db.selectFrom("findings").select("id").where("agent", "=", agent).execute())
    await forgetInFinding(db, id, forgotten, presentation);

  const rollbacks = db
    .selectFrom("rollouts")
    .select("id")
    .where("agent", "=", agent)
    .where("phase", "=", "aborted");
  for (const { id } of await rollbacks.execute()) await forgetInTicket(db, id, forgotten);

  for (const attempt of await attemptsOfAgent(db, agent))
    await forgetInAttempt(db, attempt, (current) => eraseInAttempt(current, forgotten.hasId, now));

  await forgetInAudit(db, sql`agent = ${agent}`, forgotten.hasId);
}

/** An entry knows its own subject, since it outlasts even an agent that is removed. */
export function forgetSubjectInAudit(db: WritableDb, subject: string): Promise<void> {
  const mayBeOwn = sql<boolean>`owner in ('', ${subjectDigest(subject)})`;
  return forgetInAudit(db, mayBeOwn, (id, owner) => owner !== "" || namesSubject(id, subject));
}

async function forgetInAudit(
  db: WritableDb,
  where: Expression<SqlBool>,
  isForgotten: (interactionId: string, owner: string) => boolean,
): Promise<void> {
  const reads = db
    .selectFrom("audit")
    .select(["seq", "owner", "content"])
    .where(where)
    .where("action", "in", ["read-transcript", "grade"]);
  for (const { seq, owner, content } of await reads.execute()) {
    const { interactionId, ...entry } = JSON.parse(content) as AuditEntry;
    if (interactionId !== undefined && isForgotten(interactionId, owner))
      await db
        .updateTable("audit")
        .set({ owner: "", content: JSON.stringify(entry) })
        .where("seq", "=", seq)
        .execute();
  }
}
