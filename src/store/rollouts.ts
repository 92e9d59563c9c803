import { sql } from "kysely";
import type { Phase, Rollout } from "../core/decide/rollout/rollout.ts";
import { Refusal } from "../core/refusal.ts";
import { among } from "./database/statements.ts";
import { newestFirst, type Page, type PageRequest } from "./page.ts";
import type { Db, WritableDb } from "./schema.ts";

export interface RolloutFilter {
  agent?: string;
  /** The agents that the caller may see, when that is not all of them. */
  among?: string[];
  canary?: string;
  phase?: Phase;
}

export function toRollout({ content }: { content: string }): Rollout {
  return JSON.parse(content) as Rollout;
}

export async function getRollout(db: Db, id: string): Promise<Rollout> {
  const row = await db.selectFrom("rollouts").select("content").where("id", "=", id).executeTakeFirst();
  if (!row) throw new Refusal("not-found", `No rollout has the id ${id}.`);
  return toRollout(row);
}

/** Newest first. */
export async function listRollouts(db: Db, filter: RolloutFilter, page: PageRequest): Promise<Page<Rollout>> {
  let query = db.selectFrom("rollouts").select(["seq", "content"]);
  for (const column of ["agent", "canary", "phase"] as const) {
    const value = filter[column];
    if (value !== undefined) query = query.where(column, "=", value);
  }
  if (filter.among) query = query.where(among(db, "agent", filter.among));
  return newestFirst(query, page, toRollout);
}

export async function newestRollout(db: Db, filter: RolloutFilter): Promise<Rollout | null> {
  return (await listRollouts(db, filter, { limit: 1 })).items[0] ?? null;
}

/** As the index rollouts_live has it, since a partial index is not used for parameters. */
const IS_LIVE = sql<boolean>`phase in ('starting', 'testing', 'paused')`;
const LIVE_PAGE_SIZE = 100;

/** Every live rollout, a page at a time, in the order of their agents' names. */
export async function* liveRollouts(db: Db): AsyncGenerator<Rollout[]> {
  for (let after = ""; ; ) {
    const page = await liveRolloutsAfter(db, after);
    if (page.rollouts.length > 0) yield page.rollouts;
    if (page.next === null) return;
    after = page.next;
  }
}

async function liveRolloutsAfter(
  db: Db,
  agent: string,
): Promise<{ rollouts: Rollout[]; next: string | null }> {
  const rows = await db
    .selectFrom("rollouts")
    .select(["agent", "content"])
    .where(IS_LIVE)
    .where("agent", ">", agent)
    .orderBy("agent")
    .limit(LIVE_PAGE_SIZE)
    .execute();
  return { rollouts: rows.map(toRollout), next: rows[LIVE_PAGE_SIZE - 1]?.agent ?? null };
}

/** Stores a rollout, unless it has changed since it was read. */
export async function saveRollout(db: WritableDb, rollout: Rollout): Promise<void> {
  const { id, agent, canary, phase } = rollout;
  const version = rollout.version + 1;
  const row = {
    phase,
    version,
    watch_until: rollout.watchUntil,
    content: JSON.stringify({ ...rollout, version }),
  };
  if (rollout.version === 0) {
    await db
      .insertInto("rollouts")
      .values({ id, agent, canary: canary.id, ...row })
      .execute();
    return;
  }
  const { numUpdatedRows } = await db
    .updateTable("rollouts")
    .set(row)
    .where("id", "=", id)
    .where("version", "=", rollout.version)
    .executeTakeFirstOrThrow();
  if (numUpdatedRows === 0n)
    throw new Refusal("conflict", `The rollout of ${canary.id} has changed. Try again.`);
}

/** The promoted rollouts whose time to be watched is not up. */
export async function watchedRolloutIds(db: Db, now: number): Promise<string[]> {
  const rows = await db.selectFrom("rollouts").select("id").where("watch_until", ">", now).execute();
  return rows.map(({ id }) => id);
}
