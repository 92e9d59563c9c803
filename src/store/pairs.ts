import { type RawBuilder, sql } from "kysely";
import { FAILED } from "../core/decide/gate/clusters.ts";
import { type ByArm, byArm } from "../core/decide/split/split.ts";
import type { Interaction } from "../core/measure/evidence/interaction.ts";
import { among } from "./database/statements.ts";
import { toInteraction, UNJUDGED } from "./interactions.ts";
import type { Db } from "./schema.ts";

/** The halves of some pairs of a rollout's shadow step. */
export async function loadHalves(db: Db, rolloutId: string, keys: string[]): Promise<Interaction[]> {
  if (keys.length === 0) return [];
  const rows = await db
    .selectFrom("interactions")
    .select("content")
    .where("rollout_id", "=", rolloutId)
    .where("pair", "is not", null)
    .where(among(db, "pair", keys))
    .execute();
  return rows.map(toInteraction);
}

/** The pairs in which the canary alone failed, and then those in which it scored furthest under the baseline. */
export async function listWorstPairs(
  db: Db,
  rolloutId: string,
  limit: number,
): Promise<ByArm<Interaction>[]> {
  const hasFailed = (half: string): RawBuilder<boolean> =>
    sql`coalesce(${sql.ref(`${half}.clusters`)}, '') like ${`% ${FAILED} %`}`;
  const failedAlone = sql<boolean>`(${hasFailed("canary")} and not ${hasFailed("baseline")})`;
  const rows = await db
    .selectFrom("interactions as canary")
    .innerJoin("interactions as baseline", (join) =>
      join.onRef("baseline.rollout_id", "=", "canary.rollout_id").onRef("baseline.pair", "=", "canary.pair"),
    )
    .select(["baseline.content as baseline", "canary.content as canary"])
    .where("canary.rollout_id", "=", rolloutId)
    .where("canary.pair", "is not", null)
    .where("baseline.pair", "is not", null)
    .where("canary.arm", "=", "canary")
    .where("baseline.arm", "=", "baseline")
    .where(sql<boolean>`(${failedAlone} or (canary.rank < baseline.rank and baseline.rank < ${UNJUDGED}))`)
    .orderBy(sql`case when ${failedAlone} then 0 else 1 end`)
    .orderBy(sql`canary.rank - baseline.rank`)
    .orderBy("canary.served_at")
    .orderBy("canary.id")
    .limit(limit)
    .execute();
  return rows.map((row) => byArm((arm) => toInteraction({ content: row[arm] })));
}
