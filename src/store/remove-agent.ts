import { sql } from "kysely";
import { AGENT_HOUR_KEY } from "./agent-hours.ts";
import { AGREEMENT_KEY } from "./agreement.ts";
import { among } from "./database/statements.ts";
import { deleteSome } from "./delete-some.ts";
import type { Db, WritableDb } from "./schema.ts";

/** Deletes a batch of what belongs to an agent and its rollouts, and says whether there may be more. */
export async function deleteSomeOfAgent(db: WritableDb, agent: string): Promise<boolean> {
  const ofAgent = sql<boolean>`agent = ${agent}`;
  const ofRollouts = sql<boolean>`rollout_id in (select id from rollouts where ${ofAgent})`;
  const deletions = [
    () => deleteSome(db, "jobs", ["seq"], ofAgent),
    () => deleteSome(db, "interactions", ["agent", "id"], ofAgent),
    () => deleteSome(db, "transcripts", ["agent", "id"], ofAgent),
    () => deleteSome(db, "cases", ["agent", "id"], ofAgent),
    () => deleteSome(db, "attempts", ["ticket_id", "number"], ofAgent),
    () => deleteSome(db, "clusters", ["agent", "id"], ofAgent),
    () => deleteSome(db, "traffic", ["agent", "hour", "model"], ofAgent),
    () => deleteSome(db, "traffic_summaries", ["agent", "day"], ofAgent),
    () => deleteSome(db, "agent_hours", AGENT_HOUR_KEY, ofAgent),
    () => deleteSome(db, "agreement", AGREEMENT_KEY, ofAgent),
    () => deleteSome(db, "tickets", ["id"], sql`id in (select ticket_id from findings where ${ofAgent})`),
    () => deleteSome(db, "findings", ["id"], ofAgent),
    () => deleteSome(db, "tickets", ["id"], ofRollouts),
    () => deleteSome(db, "owners", ["agent", "id", "template"], ofAgent),
    () => deleteSome(db, "subjects", ["rollout_id", "step", "subject"], ofRollouts),
    () => deleteSome(db, "points", ["rollout_id", "step", "judged"], ofRollouts),
    () => deleteSome(db, "windows", ["rollout_id", "step"], ofRollouts),
    () => deleteSome(db, "decisions", ["seq"], ofRollouts),
    () => deleteSome(db, "stored_values", ["name"], ofRollouts),
  ];
  for (const deleteBatch of deletions) {
    if (await deleteBatch()) return true;
  }
  return false;
}

/** Deletes the agent itself, with its rollouts, once nothing else refers to them. */
export async function deleteAgent(db: WritableDb, agent: string): Promise<void> {
  const values = await db
    .selectFrom("stored_values")
    .select("name")
    .where("rollout_id", "is", null)
    .execute();
  const own = values.map(({ name }) => name).filter((name) => name.split(" ")[1] === agent);
  await db
    .deleteFrom("stored_values")
    .where(among(db, "name", own))
    .execute();
  await db.deleteFrom("rollouts").where("agent", "=", agent).execute();
  await db.deleteFrom("agents").where("name", "=", agent).execute();
}

/** An agent that has had no rollout has no row of its own, but can have records. */
export async function hasRecords(db: Db, agent: string): Promise<boolean> {
  for (const table of ["interactions", "findings", "agent_hours"] as const) {
    if (await db.selectFrom(table).select("agent").where("agent", "=", agent).limit(1).executeTakeFirst())
      return true;
  }
  return false;
}
