import { upsert } from "../store/bulk.ts";
import type { Db, Tables } from "../store/schema.ts";
import { DAY, HOUR, MINUTE } from "../time/duration.ts";
import type { OfAgent } from "./interactions.ts";

/** Fewer replies than this are no basis for a forecast. */
const MIN_REPLIES = 20;

export function countTraffic(db: Db, replies: OfAgent[], now: number): Promise<void> {
  const rows = new Map<string, Tables["traffic"]>();
  for (const { agent, interaction } of replies) {
    const model = interaction.model ?? "";
    const key = `${agent} ${model}`;
    const row = rows.get(key) ?? { agent, hour: Math.floor(now / HOUR), model, replies: 0, first_at: now };
    row.replies++;
    rows.set(key, row);
  }
  return upsert(db, "traffic", [...rows.values()], {
    key: ["agent", "hour", "model"],
    set: "replies = traffic.replies + excluded.replies",
  });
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
