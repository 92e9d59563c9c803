import { randomUUID } from "node:crypto";
import type { TriageReport } from "../core/report/findings/report.ts";
import type { Db, WritableDb } from "./schema.ts";
import type { StoredValue } from "./stored-values.ts";
import { storedValue } from "./stored-values.ts";

export async function saveReport(db: WritableDb, report: TriageReport): Promise<void> {
  const { id, at, dryRun } = report;
  await db
    .insertInto("triage_runs")
    .values({ id, at, dry_run: Number(dryRun), content: JSON.stringify(report) })
    .onConflict((conflict) => conflict.doNothing())
    .execute();
}

export async function findReport(db: Db, id: string): Promise<TriageReport | null> {
  const row = await db.selectFrom("triage_runs").select("content").where("id", "=", id).executeTakeFirst();
  return row ? (JSON.parse(row.content) as TriageReport) : null;
}

/** The last run that was no dry run. */
export async function lastReport(db: Db): Promise<TriageReport | null> {
  const row = await db
    .selectFrom("triage_runs")
    .select("content")
    .where("dry_run", "=", 0)
    .orderBy("seq", "desc")
    .limit(1)
    .executeTakeFirst();
  return row ? (JSON.parse(row.content) as TriageReport) : null;
}

/** A lock's name. No agent can have it, so it blocks no agent's transaction. */
export const TRIAGE_LOCK = "(triage)";

/** Changes whenever a subject or an agent is deleted. A run that began before would write some of it back, so it starts over. */
export const lastDeletion: StoredValue<string> = storedValue("last-deletion");

/** Call it under {@link TRIAGE_LOCK}. */
export function noteDeletion(db: WritableDb): Promise<void> {
  return lastDeletion.set(db, randomUUID());
}
