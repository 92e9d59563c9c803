import type { Decision } from "../core/decide/rollout/decision.ts";
import type { Rollout } from "../core/decide/rollout/rollout.ts";
import { among } from "./database/statements.ts";
import { type Page, type PageRequest, readSeq, toPage } from "./page.ts";
import { toRollout } from "./rollouts.ts";
import type { Db, WritableDb } from "./schema.ts";

export interface StoredDecision extends Decision {
  id: number;
}

export async function addDecision(db: WritableDb, decision: Decision): Promise<StoredDecision> {
  const { rolloutId, agent, at, kind } = decision;
  const { seq } = await db
    .insertInto("decisions")
    .values({ rollout_id: rolloutId, agent, at, kind, content: JSON.stringify(decision) })
    .returning("seq")
    .executeTakeFirstOrThrow();
  return { id: seq, ...decision };
}

/** Oldest first. */
export async function listDecisions(
  db: Db,
  rolloutId: string,
  page: PageRequest,
): Promise<Page<StoredDecision>> {
  const rows = await db
    .selectFrom("decisions")
    .select(["seq", "content"])
    .where("rollout_id", "=", rolloutId)
    .where("seq", ">", page.cursor ? readSeq(page.cursor) : 0)
    .orderBy("seq")
    .limit(page.limit + 1)
    .execute();
  return toPage(
    rows,
    page,
    ({ seq }) => seq,
    ({ seq, content }) => ({ id: seq, ...(JSON.parse(content) as Decision) }),
  );
}

/** The promotions and rollbacks after `from`, up to `to`. A variant that was aborted in the queue had no traffic to roll back. */
export async function endingsBetween(
  db: Db,
  from: number,
  to: number,
): Promise<{ agent: string; canary: string; isPromotion: boolean }[]> {
  const rows = await db
    .selectFrom("decisions")
    .innerJoin("rollouts", "rollouts.id", "decisions.rollout_id")
    .select(["kind", "rollouts.content"])
    .where("kind", "in", ["promoted", "aborted", "reverted"])
    .where("at", ">", from)
    .where("at", "<=", to)
    .orderBy("decisions.seq")
    .execute();
  return rows.flatMap((row) => {
    const { agent, canary, startedAt } = toRollout(row);
    return startedAt === null ? [] : { agent, canary: canary.id, isPromotion: row.kind === "promoted" };
  });
}

/** The rollouts that were rolled back after a time, the latest first. */
export async function rollbacksSince(
  db: Db,
  since: number,
  agents: string[] | undefined,
  limit: number,
): Promise<Rollout[]> {
  let query = db
    .selectFrom("decisions")
    .innerJoin("rollouts", "rollouts.id", "decisions.rollout_id")
    .select("rollouts.content")
    .where("kind", "in", ["aborted", "reverted"])
    .where("at", ">", since);
  if (agents) query = query.where(among(db, "decisions.agent", agents));
  return (await query.orderBy("at", "desc").limit(limit).execute()).map(toRollout);
}

/** The agents in which the watch has ever found a promoted variant to have got much worse. */
export async function agentsThatRegressed(db: Db): Promise<string[]> {
  const rows = await db
    .selectFrom("decisions")
    .select("agent")
    .distinct()
    .where("kind", "=", "regressed")
    .execute();
  return rows.map(({ agent }) => agent);
}
