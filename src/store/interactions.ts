import type { Expression, SqlBool } from "kysely";
import { type SelectQueryBuilder, sql } from "kysely";
import { ANY_ERROR, FAILED } from "../core/decide/gate/clusters.ts";
import { meanScore } from "../core/decide/gate/count-scores.ts";
import type { Scale } from "../core/decide/policy/policy.ts";
import { directionOf } from "../core/decide/policy/scale.ts";
import type { Interaction } from "../core/measure/evidence/interaction.ts";
import { rowsByKey, upsert } from "./database/statements.ts";
import type { Db, Tables, WritableDb } from "./schema.ts";

/** Above every scale, so that unjudged interactions sort last on both databases. */
export const UNJUDGED = 1e9;

export function isInCluster(cluster: string): Expression<SqlBool> {
  return sql`(clusters is not null and clusters like ${`% ${cluster} %`})`;
}

/** A reply that failed, or that had an error and has no score to say how much that mattered. */
export const IS_FAILURE: Expression<SqlBool> = sql`(clusters is not null and (${isInCluster(FAILED)} or rank = ${UNJUDGED}))`;

/** A cohort is whom the canary served. Until a later step opens, its unseen answers stand in. */
export function isInCohort(rolloutId: string): Expression<SqlBool> {
  return sql`(shadow is null or not exists (select 1 from windows where windows.rollout_id = ${rolloutId} and step > 1))`;
}

export function toInteraction({ content }: { content: string }): Interaction {
  return JSON.parse(content) as Interaction;
}

export interface OfAgent {
  agent: string;
  interaction: Interaction;
}

export async function loadInteractions(db: Db, keys: { agent: string; id: string }[]): Promise<OfAgent[]> {
  const rows = await rowsByKey(db, "interactions", keys, "content");
  return rows.map((row) => ({ agent: row.agent, interaction: toInteraction(row) }));
}

export function saveInteractions(db: WritableDb, changed: (OfAgent & { scale: Scale })[]): Promise<void> {
  const rows = changed.map(({ agent, interaction, scale }) => ({
    agent,
    id: interaction.id,
    served_at: interaction.servedAt,
    rollout_id: interaction.place?.rolloutId ?? null,
    arm: interaction.place?.arm ?? null,
    rank: rankOf(interaction, scale),
    clusters: clusterList(interaction),
    pair: interaction.pair?.role === "half" ? interaction.pair.key : null,
    shadow: interaction.isShadow ? (1 as const) : null,
    content: JSON.stringify(interaction),
  }));
  return upsert(db, "interactions", rows, { key: ["agent", "id"] });
}

/** The worst score comes first. */
function rankOf({ scores }: Interaction, scale: Scale): number {
  const score = meanScore(scores);
  return score === null ? UNJUDGED : directionOf(scale) * score;
}

function clusterList({ failed, errors }: Interaction): string | null {
  const ids = [...errors.map(({ cluster }) => cluster.id), ...(failed ? [FAILED] : [])];
  return ids.length === 0 ? null : ` ${[ANY_ERROR, ...ids].join(" ")} `;
}

export interface ServedCursor {
  servedAt: number;
  id: string;
}

/** From just past `after` until before `to`. */
export interface ServedRange {
  after: ServedCursor;
  to: number;
  limit: number;
}

export function inOrderServed(
  db: Db,
  agent: string,
  { after, to, limit }: ServedRange,
): SelectQueryBuilder<Tables, "interactions", object> {
  return db
    .selectFrom("interactions")
    .where("agent", "=", agent)
    .where(sql<boolean>`(served_at, id) > (${after.servedAt}, ${after.id})`)
    .where("served_at", "<", to)
    .orderBy("served_at")
    .orderBy("id")
    .limit(limit);
}

/** An agent's interactions in the order in which they were served, with those that no user saw. */
export async function listServed(db: Db, agent: string, range: ServedRange): Promise<Interaction[]> {
  return (await inOrderServed(db, agent, range).select("content").execute()).map(toInteraction);
}

/** Of a page of the agent's interactions, the ids of those in the rollout's cohort. */
export async function cohortIdsServed(
  db: Db,
  rollout: { id: string; agent: string },
  range: ServedRange,
  cluster: string | undefined,
): Promise<{ ids: string[]; next: ServedCursor | null }> {
  const rows = await inOrderServed(db, rollout.agent, range)
    .select(["id", "served_at as servedAt", "rollout_id", "arm", "clusters"])
    .select(sql<number>`case when ${isInCohort(rollout.id)} then 1 else 0 end`.as("counts"))
    .execute();
  const cohort = rows
    .filter(({ rollout_id, arm, counts }) => rollout_id === rollout.id && arm === "canary" && counts === 1)
    .filter(({ clusters }) => !cluster || clusters?.includes(` ${cluster} `));
  return { ids: cohort.map(({ id }) => id), next: rows[range.limit - 1] ?? null };
}

/** However few are judged, a read of the newest looks at no more than this many. */
const NEWEST_LOOKED_AT = 20_000;

/** An agent's newest interactions since a time that no canary served, or only the judged ones among them, newest first. */
export async function listNewest(
  db: Db,
  agent: string,
  { since, limit, isJudged }: { since: number; limit: number; isJudged: boolean },
): Promise<Interaction[]> {
  const newest = newestOf(db, agent, since, NEWEST_LOOKED_AT);
  let query = db
    .selectFrom(newest.as("newest"))
    .select("id")
    .where(sql<boolean>`(arm is null or arm <> 'canary')`);
  if (isJudged) query = query.where("rank", "<", UNJUDGED);
  const keys = (await query.limit(limit).execute()).map(({ id }) => ({ agent, id }));
  const interactions = (await loadInteractions(db, keys)).map(({ interaction }) => interaction);
  return interactions.sort((left, right) => right.servedAt - left.servedAt);
}

/** The worst of an agent's newest interactions since a time: the failed ones, and then by score. */
export async function listWorstRecent(
  db: Db,
  agent: string,
  { since, limit }: { since: number; limit: number },
): Promise<Interaction[]> {
  const rows = await db
    .selectFrom(newestOf(db, agent, since, NEWEST_LOOKED_AT).as("newest"))
    .select("id")
    .where(sql<boolean>`(rank < ${UNJUDGED} or clusters is not null)`)
    .orderBy(sql`case when ${IS_FAILURE} then 0 else 1 end`)
    .orderBy("rank")
    .orderBy("served_at", "desc")
    .limit(limit)
    .execute();
  const found = await loadInteractions(
    db,
    rows.map(({ id }) => ({ agent, id })),
  );
  const byId = new Map(found.map(({ interaction }) => [interaction.id, interaction]));
  return rows.flatMap(({ id }) => byId.get(id) ?? []);
}

function newestOf(
  db: Db,
  agent: string,
  since: number,
  limit: number,
): SelectQueryBuilder<
  Tables,
  "interactions",
  Pick<Tables["interactions"], "id" | "arm" | "rank" | "clusters" | "served_at">
> {
  return db
    .selectFrom("interactions")
    .select(["id", "arm", "rank", "clusters", "served_at"])
    .where("agent", "=", agent)
    .where("served_at", ">=", since)
    .where("shadow", "is", null)
    .orderBy("served_at", "desc")
    .orderBy("id", "desc")
    .limit(limit);
}

/** The first agent after this name that has interactions, whether or not it has had a rollout. */
export async function nextReportingAgent(db: Db, after: string): Promise<string | null> {
  const row = await db
    .selectFrom("interactions")
    .select("agent")
    .where("agent", ">", after)
    .orderBy("agent")
    .limit(1)
    .executeTakeFirst();
  return row?.agent ?? null;
}
