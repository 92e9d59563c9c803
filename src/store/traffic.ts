import { sql } from "kysely";
import type { Interaction } from "../core/measure/evidence/interaction.ts";
import { DAY, HOUR, MINUTE } from "../core/time/duration.ts";
import { among, upsert } from "./database/statements.ts";
import type { OfAgent } from "./interactions.ts";
import type { Db, Tables, WritableDb } from "./schema.ts";

/** Fewer replies than this are no basis for a forecast. */
const MIN_REPLIES = 20;

/** An agent's hour tracks this many models. The rest count as naming none, so that reads stay short. */
const MODELS_IN_HOUR = 50;
const NO_MODEL = "";

type Row = Tables["traffic"];

/** An interaction as a commit leaves it, and as it was stored before. */
interface Changed extends OfAgent {
  before: Interaction | undefined;
}

/** Counts the new interactions that users saw, and moves one to its model when its reply comes after its score. */
export async function countTraffic(db: WritableDb, changed: Changed[]): Promise<void> {
  const rows = new Map<string, Row>();
  for (const { agent, interaction, before } of changed) {
    if (before?.model === interaction.model && before.isShadow === interaction.isShadow) continue;
    const row = { agent, hour: Math.floor(interaction.heardAt / HOUR), first_at: interaction.heardAt };
    if (!interaction.isShadow) addRow(rows, { ...row, model: interaction.model ?? NO_MODEL, replies: 1 });
    if (before) addRow(rows, { ...row, model: NO_MODEL, replies: -1 });
  }
  await upsert(db, "traffic", await withinModelLimit(db, [...rows.values()]), {
    key: ["agent", "hour", "model"],
    set: "replies = traffic.replies + excluded.replies",
  });
}

function addRow(rows: Map<string, Row>, row: Row): void {
  const key = `${row.agent} ${row.hour} ${row.model}`;
  const known = rows.get(key);
  if (known) known.replies += row.replies;
  else rows.set(key, row);
}

async function withinModelLimit(db: Db, rows: Row[]): Promise<Row[]> {
  const named = rows.filter(({ model }) => model !== NO_MODEL);
  if (named.length === 0) return rows;
  const stored = await db
    .selectFrom("traffic")
    .select(["agent", "hour", "model"])
    .where(among(db, "agent", [...new Set(named.map(({ agent }) => agent))]))
    .where("hour", "in", [...new Set(named.map(({ hour }) => hour))])
    .where("model", "!=", NO_MODEL)
    .execute();
  const tracked = new Map<string, Set<string>>();
  const modelsOf = ({ agent, hour }: Pick<Row, "agent" | "hour">): Set<string> => {
    const models = tracked.get(`${agent} ${hour}`) ?? new Set();
    tracked.set(`${agent} ${hour}`, models);
    return models;
  };
  for (const row of stored) modelsOf(row).add(row.model);

  const kept = new Map<string, Row>();
  for (const row of rows.toSorted((left, right) => right.replies - left.replies)) {
    const models = modelsOf(row);
    if (row.model !== NO_MODEL && models.size < MODELS_IN_HOUR) models.add(row.model);
    addRow(kept, models.has(row.model) ? row : { ...row, model: NO_MODEL });
  }
  return [...kept.values()];
}

/** By agent, the model that served most of its replies over the last day. */
export async function dominantModels(db: Db, agents: string[], now: number): Promise<Map<string, string>> {
  const ranked = db
    .selectFrom("traffic")
    .select(["agent", "model"])
    .select(sql<number>`row_number() over (partition by agent order by sum(replies) desc, model)`.as("place"))
    .where(among(db, "agent", agents))
    .where("hour", ">=", Math.floor((now - DAY) / HOUR))
    .where("model", "!=", NO_MODEL)
    .groupBy(["agent", "model"]);
  const rows = await db
    .selectFrom(ranked.as("ranked"))
    .select(["agent", "model"])
    .where("place", "=", 1)
    .execute();
  return new Map(rows.map(({ agent, model }) => [agent, model]));
}

/** The agent's rate over the last day, or over as much of it as the agent has reported. */
export async function repliesPerDay(db: Db, agent: string, now: number): Promise<number | null> {
  const day = await db
    .selectFrom("traffic")
    .select(({ fn }) => [fn.sum("replies").as("replies"), fn.min("first_at").as("since")])
    .where("agent", "=", agent)
    .where("hour", ">=", Math.floor((now - DAY) / HOUR))
    .executeTakeFirstOrThrow();
  const replies = Number(day.replies);
  const span = Math.max(MINUTE, now - day.since);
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
