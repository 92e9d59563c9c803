import type { KeptCase } from "../core/prove/cases/kept-case.ts";
import { noteOwners } from "./owners.ts";
import { type Page, type PageRequest, readCursor, toPage } from "./page.ts";
import type { Db, WritableDb } from "./schema.ts";

/** Returns whether it is new. Keeping one again does not put off its expiry. */
export async function addCase(
  db: WritableDb,
  { agent, expiresAt }: { agent: string; expiresAt: number },
  kept: KeptCase,
): Promise<boolean> {
  const added = await db
    .insertInto("cases")
    .values({
      agent,
      id: kept.id,
      expires_at: expiresAt,
      content: JSON.stringify(kept),
    })
    .onConflict((conflict) => conflict.doNothing())
    .returning("id")
    .execute();
  if (added.length > 0) await noteOwners(db, agent, [{ id: kept.id, lifetime: { until: expiresAt } }]);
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
