import type { NewJob } from "../jobs/queue.ts";
import type { Db } from "../store/schema.ts";
import type { Digest } from "./digest.ts";
import type { EventKind } from "./finding.ts";
import type { Part } from "./urgency.ts";

export const TRIAGE_JOB = "triage";

/** What a run did or, in a dry run, would have done. */
export interface Report {
  id: string;
  at: number;
  dryRun: boolean;
  findings: number;
  /** The findings that stand out, most urgent first. */
  notable: { id: string; title: string; urgency: number; parts: Part[]; whyNot: string | null }[];
  /** `waiting` is a ticket in review that could not be verified. */
  actions: { kind: EventKind | "waiting"; findingId: string; title: string; message: string }[];
  digest: Digest;
  problems: string[];
}

/** A scheduled run's id is its date. */
export function triageJob(id: string, dryRun: boolean): NewJob {
  return { kind: TRIAGE_JOB, key: id, lane: TRIAGE_JOB, agent: "", rolloutId: null, payload: { dryRun } };
}

export async function saveReport(db: Db, report: Report): Promise<void> {
  const { id, at, dryRun } = report;
  await db
    .insertInto("triage_runs")
    .values({ id, at, dry_run: Number(dryRun), content: JSON.stringify(report) })
    .onConflict((conflict) => conflict.doNothing())
    .execute();
}

export async function findReport(db: Db, id: string): Promise<Report | null> {
  const row = await db.selectFrom("triage_runs").select("content").where("id", "=", id).executeTakeFirst();
  return row ? (JSON.parse(row.content) as Report) : null;
}

/** The last run that was no dry run. */
export async function lastReport(db: Db): Promise<Report | null> {
  const row = await db
    .selectFrom("triage_runs")
    .select("content")
    .where("dry_run", "=", 0)
    .orderBy("seq", "desc")
    .limit(1)
    .executeTakeFirst();
  return row ? (JSON.parse(row.content) as Report) : null;
}
