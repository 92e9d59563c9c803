import { type RawBuilder, sql } from "kysely";
import { OVERFLOW } from "../core/decide/gate/totals.ts";
import type { Scale } from "../core/decide/policy/policy.ts";
import type { Interaction } from "../core/measure/evidence/interaction.ts";
import type { ReplyCount } from "../core/measure/health/health.ts";
import { replyCountOf } from "../core/measure/health/health.ts";
import { HOUR } from "../core/time/duration.ts";
import { among, upsert } from "./database/statements.ts";
import type { OfAgent } from "./interactions.ts";
import type { Db, Tables, WritableDb } from "./schema.ts";

/** An agent's hour has rows for this many models and categories. The rest are counted together, so that reads stay short. */
const ROWS_IN_HOUR = 200;
const AGENTS_IN_PAGE = 25;
const COUNTERS = ["replies", "failed", "judged", "quality"] as const;

type Row = Tables["agent_hours"];
type RowKey = Omit<Row, (typeof COUNTERS)[number]>;

export const AGENT_HOUR_KEY: (keyof RowKey)[] = ["agent", "hour", "arm", "model", "category"];

interface ChangedInteraction extends OfAgent {
  before: Interaction | undefined;
  scale: Scale;
}

/** Takes each interaction out as it was, and adds it as it is. */
export async function countAgentHours(db: WritableDb, changed: ChangedInteraction[]): Promise<void> {
  const rows = new Map<string, Row>();
  const count = (agent: string, interaction: Interaction, scale: Scale, sign: 1 | -1): void => {
    const replyCount = replyCountOf(interaction, scale);
    if (replyCount)
      addRow(rows, { agent, hour: Math.floor(interaction.servedAt / HOUR), ...replyCount }, sign);
  };
  for (const { agent, interaction, before, scale } of changed) {
    if (before) count(agent, before, scale, -1);
    count(agent, interaction, scale, 1);
  }
  await upsert(db, "agent_hours", await withinRowLimit(db, [...rows.values()]), {
    key: AGENT_HOUR_KEY,
    set: COUNTERS.map((column) => `${column} = agent_hours.${column} + excluded.${column}`).join(", "),
  });
}

function keyOf({ agent, hour, arm, model, category }: RowKey): string {
  return `${agent} ${hour} ${arm} ${model}\n${category}`;
}

function addRow(rows: Map<string, Row>, row: Row, sign: 1 | -1): void {
  const key = keyOf(row);
  const known = rows.get(key) ?? { ...row, replies: 0, failed: 0, judged: 0, quality: 0 };
  for (const column of COUNTERS) known[column] += sign * row[column];
  rows.set(key, known);
}

/** An hour that is full stays full, so what was counted with the rest is later taken out of the same row. */
async function withinRowLimit(db: Db, rows: Row[]): Promise<Row[]> {
  const isNamed = ({ model, category }: RowKey): boolean => model !== "" || category !== "";
  const named = rows.filter(isNamed);
  if (named.length === 0) return rows;
  const stored = await db
    .selectFrom("agent_hours")
    .select(AGENT_HOUR_KEY)
    .where(among(db, "agent", [...new Set(named.map(({ agent }) => agent))]))
    .where("hour", "in", [...new Set(named.map(({ hour }) => hour))])
    .execute();
  const keysByHour = new Map<string, Set<string>>();
  const keysOfHour = ({ agent, hour }: RowKey): Set<string> => {
    const keys = keysByHour.get(`${agent} ${hour}`) ?? new Set();
    keysByHour.set(`${agent} ${hour}`, keys);
    return keys;
  };
  for (const row of stored) keysOfHour(row).add(keyOf(row));

  const kept = new Map<string, Row>();
  for (const row of rows) {
    const keys = keysOfHour(row);
    if (keys.size < ROWS_IN_HOUR || !isNamed(row)) keys.add(keyOf(row));
    addRow(kept, keys.has(keyOf(row)) ? row : { ...row, model: OVERFLOW, category: OVERFLOW }, 1);
  }
  return [...kept.values()];
}

/** The agents' counts since an hour, added up over periods of some hours. A period is named by its first hour. */
export async function readReplyCounts(
  db: Db,
  agents: string[],
  { fromHour, periodHours }: { fromHour: number; periodHours: number },
): Promise<(ReplyCount & { agent: string; period: number })[]> {
  const period = sql<number>`hour - (hour - ${sql.lit(fromHour)}) % ${sql.lit(periodHours)}`;
  const total = (column: string): RawBuilder<number> =>
    sql`cast(sum(${sql.ref(column)}) as double precision)`;
  return db
    .selectFrom("agent_hours")
    .select(["agent", "arm", "model", "category", period.as("period")])
    .select(COUNTERS.map((column) => total(column).as(column)))
    .where(among(db, "agent", agents))
    .where("hour", ">=", fromHour)
    .groupBy(["agent", "period", "arm", "model", "category"])
    .execute();
}

/** The agents that have had replies lately, a page at a time. Those with no rollout yet are among them. */
export async function* agentsWithHours(db: Db): AsyncGenerator<string[]> {
  for (let after = ""; ; ) {
    const rows = await db
      .selectFrom("agent_hours")
      .select("agent")
      .distinct()
      .where("agent", ">", after)
      .orderBy("agent")
      .limit(AGENTS_IN_PAGE)
      .execute();
    const last = rows.at(-1);
    if (!last) return;
    yield rows.map(({ agent }) => agent);
    after = last.agent;
  }
}
