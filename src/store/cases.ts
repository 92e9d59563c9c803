import type { KeptCase } from "../core/cases/kept-case.ts";
import { among } from "./database/statements.ts";
import { type Page, type PageRequest, readCursor, toPage } from "./page.ts";
import type { Db, WritableDb } from "./schema.ts";

/** Returns whether it is new. Keeping one again does not put off its expiry. */
export async function addCase(
  db: WritableDb,
  { agent, subject, expiresAt }: { agent: string; subject: string | null; expiresAt: number },
  kept: KeptCase,
): Promise<boolean> {
  const added = await db
    .insertInto("cases")
    .values({
      agent,
      id: kept.id,
      subject: subject ?? "",
      expires_at: expiresAt,
      content: JSON.stringify(kept),
    })
    .onConflict((conflict) => conflict.doNothing())
    .returning("id")
    .execute();
  return added.length > 0;
}

export async function listCases(
  db: Db,
  agent: string,
  page: PageRequest,
  now: number,
): Promise<Page<KeptCase>> {
  let query = db
    .selectFrom("cases")
    .select(["id", "content"])
    .where("agent", "=", agent)
    .where("expires_at", ">", now);
  if (page.cursor) query = query.where("id", ">", String(readCursor(page.cursor, /^(\P{Cc}+)$/u)[0]));
  const rows = await query
    .orderBy("id")
    .limit(page.limit + 1)
    .execute();
  return toPage(
    rows,
    page,
    ({ id }) => id,
    ({ content }) => JSON.parse(content) as KeptCase,
  );
}

/** A case outlasts its interaction, so it carries its own subject. Returns how many there were. */
export async function removeCasesOf(
  db: WritableDb,
  { agent, subject }: { agent: string; subject: string },
  interactionIds: string[],
): Promise<number> {
  const { numDeletedRows } = await db
    .deleteFrom("cases")
    .where("agent", "=", agent)
    .where(({ or, eb }) => or([eb("subject", "=", subject), among(db, "id", interactionIds)]))
    .executeTakeFirstOrThrow();
  return Number(numDeletedRows);
}
