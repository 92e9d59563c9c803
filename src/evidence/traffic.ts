import type { Db } from "../store/schema.ts";
import { DAY, HOUR, MINUTE } from "../time/duration.ts";

/** Fewer replies than this are no basis for a forecast. */
const MIN_REPLIES = 20;

/** Counts new replies, given as the model of each. */
export async function countTraffic(
  db: Db,
  agent: string,
  models: (string | null)[],
  now: number,
): Promise<void> {
  const counts = new Map<string, number>();
  for (const model of models) counts.set(model ?? "", (counts.get(model ?? "") ?? 0) + 1);
  if (counts.size === 0) return;
  await db
    .insertInto("traffic")
    .values(
      [...counts].map(([model, replies]) => ({
        agent,
        hour: Math.floor(now / HOUR),
        model,
        replies,
        first_at: now,
      })),
    )
    .onConflict((conflict) =>
      conflict
        .columns(["agent", "hour", "model"])
        .doUpdateSet((row) => ({ replies: row("traffic.replies", "+", row.ref("excluded.replies")) })),
    )
    .execute();
}

/** The model that served most of the agent's replies over the last day. */
export async function dominantModel(db: Db, agent: string, now: number): Promise<string | null> {
  const row = await db
    .selectFrom("traffic")
    .select("model")
    .where("agent", "=", agent)
    .where("hour", ">=", Math.floor((now - DAY) / HOUR))
    .where("model", "!=", "")
    .groupBy("model")
    .orderBy(({ fn }) => fn.sum("replies"), "desc")
    .orderBy("model")
    .limit(1)
    .executeTakeFirst();
  return row?.model ?? null;
}

/** The agent's rate over the last day, or over as much of it as the agent has reported. */
export async function repliesPerDay(db: Db, agent: string, now: number): Promise<number | null> {
  const hours = await db
    .selectFrom("traffic")
    .select(["replies", "first_at"])
    .where("agent", "=", agent)
    .where("hour", ">=", Math.floor((now - DAY) / HOUR))
    .execute();
  const replies = hours.reduce((sum, hour) => sum + hour.replies, 0);
  const span = Math.max(MINUTE, now - Math.min(...hours.map((hour) => hour.first_at)));
  return replies < MIN_REPLIES ? null : Math.round((replies / span) * DAY);
}

/** Also those that have had no rollout yet. */
export async function agentsWithTraffic(db: Db, since: number): Promise<string[]> {
  const rows = await db
    .selectFrom("traffic")
    .select("agent")
    .distinct()
    .where("hour", ">=", Math.floor(since / HOUR))
    .execute();
  return rows.map(({ agent }) => agent);
}
