import type { TrafficGroup, TrafficSummary } from "../core/report/findings/traffic-summary.ts";
import { upsert } from "./database/statements.ts";
import type { Db, WritableDb } from "./schema.ts";

/** An agent's summary of one whole day in UTC, counted in days since the epoch. */
export async function findDaySummary(db: Db, agent: string, day: number): Promise<TrafficSummary | null> {
  const row = await db
    .selectFrom("traffic_summaries")
    .select("content")
    .where("agent", "=", agent)
    .where("day", "=", day)
    .executeTakeFirst();
  if (!row) return null;
  // Maps are stored as lists of their entries.
  return (JSON.parse(row.content) as TrafficGroup[]).map((group) => ({
    ...group,
    categories: new Map(group.categories),
    tallies: new Map(group.tallies),
  }));
}

export async function saveDaySummary(
  db: WritableDb,
  agent: string,
  day: number,
  summary: TrafficSummary,
): Promise<void> {
  const content = JSON.stringify(summary, (key, value: unknown) => {
    // Examples are taken from the last day alone, and their ids can name users.
    if (key === "examples" && Array.isArray(value)) return [];
    return value instanceof Map ? [...value] : value;
  });
  await upsert(db, "traffic_summaries", [{ agent, day, content }], { key: ["agent", "day"] });
}
