import type { Db } from "../store/schema.ts";
import { DAY, HOUR, MINUTE } from "../time/duration.ts";

/** Fewer replies than this are no basis for a forecast. */
const MIN_REPLIES = 20;

export async function countTraffic(db: Db, agent: string, replies: number, now: number): Promise<void> {
  if (replies === 0) return;
  await db
    .insertInto("traffic")
    .values({ agent, hour: Math.floor(now / HOUR), replies, first_at: now })
    .onConflict((conflict) =>
      conflict
        .columns(["agent", "hour"])
        .doUpdateSet((row) => ({ replies: row("traffic.replies", "+", replies) })),
    )
    .execute();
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
