import { type Attempt, enteredStateAt } from "../core/fix/attempt.ts";
import { upsert } from "./database/statements.ts";
import type { Db, WritableDb } from "./schema.ts";

function toAttempt({ content }: { content: string }): Attempt {
  return JSON.parse(content) as Attempt;
}

/** Oldest first. */
export async function attemptsOfTicket(db: Db, ticketId: string): Promise<Attempt[]> {
  const query = db.selectFrom("attempts").select("content").where("ticket_id", "=", ticketId);
  return (await query.orderBy("number").execute()).map(toAttempt);
}

export async function findAttempt(db: Db, ticketId: string, number: number): Promise<Attempt | null> {
  return (await attemptsOfTicket(db, ticketId)).find((attempt) => attempt.number === number) ?? null;
}

export async function attemptsOfAgent(db: Db, agent: string): Promise<Attempt[]> {
  return (await db.selectFrom("attempts").select("content").where("agent", "=", agent).execute()).map(
    toAttempt,
  );
}

/** Those that entered their state at `from` or later, and before `to`. */
export async function attemptsChangedBetween(db: Db, from: number, to: number): Promise<Attempt[]> {
  const query = db
    .selectFrom("attempts")
    .select("content")
    .where("since", ">=", from)
    .where("since", "<", to);
  return (await query.orderBy("since").execute()).map(toAttempt);
}

/** An agent's attempts whose pull request can still change: open ones, those that changed since a time, and one branch's. */
export async function attemptsToFollow(
  db: Db,
  agent: string,
  { changedSince, branch }: { changedSince: number; branch: string | null },
): Promise<Attempt[]> {
  const rows = await db
    .selectFrom("attempts")
    .select("content")
    .where("agent", "=", agent)
    .where("state", "in", ["ready", "drafted", "merged", "closed"])
    .where(({ or, eb }) =>
      or([
        eb("state", "=", "drafted"),
        eb("since", ">=", changedSince),
        ...(branch ? [eb("branch", "=", branch)] : []),
      ]),
    )
    .orderBy("since", "desc")
    .execute();
  return rows.map(toAttempt);
}

export function saveAttempt(db: WritableDb, attempt: Attempt): Promise<void> {
  const { ticketId, number, agent, state, branch } = attempt;
  const row = {
    ticket_id: ticketId,
    number,
    agent,
    state,
    since: enteredStateAt(attempt),
    branch: branch ?? "",
    content: JSON.stringify(attempt),
  };
  return upsert(db, "attempts", [row], { key: ["ticket_id", "number"] });
}

/** Stores a change to an attempt, unless it has changed in another way since it was read. Returns whether it did. */
export async function replaceAttempt(db: WritableDb, read: Attempt, changed: Attempt): Promise<boolean> {
  const { numUpdatedRows } = await db
    .updateTable("attempts")
    .set({ state: changed.state, since: enteredStateAt(changed), content: JSON.stringify(changed) })
    .where("ticket_id", "=", read.ticketId)
    .where("number", "=", read.number)
    .where("content", "=", JSON.stringify(read))
    .executeTakeFirstOrThrow();
  return numUpdatedRows > 0n;
}

export async function removeAttempt(db: WritableDb, { ticketId, number }: Attempt): Promise<void> {
  await db.deleteFrom("attempts").where("ticket_id", "=", ticketId).where("number", "=", number).execute();
}
