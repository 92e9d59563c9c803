import { sql } from "kysely";
import { hasEnded, isLive, openStepOf } from "../core/decide/rollout/rollout.ts";
import { HEALTH_DAYS } from "../core/measure/health/health.ts";
import { DAYS_SHOWN } from "../core/measure/judging/calibration.ts";
import { AUDIT_DAYS } from "../core/operate/audit/entry.ts";
import { EVERYTHING, withoutCitedIds } from "../core/operate/erasure/erase.ts";
import type { Presentation } from "../core/report/findings/finding-ticket.ts";
import { HISTORY_DAYS } from "../core/report/findings/traffic-summary.ts";
import { DAY, HOUR } from "../core/time/duration.ts";
import { AGENT_HOUR_KEY } from "./agent-hours.ts";
import { AGREEMENT_KEY } from "./agreement.ts";
import { attemptsChangedBetween } from "./attempts.ts";
import { DELETION_BATCH, deleteSome } from "./delete-some.ts";
import { ERASED, forgetNewestErrors } from "./erasure.ts";
import { hasOpenTicket } from "./findings.ts";
import { forgetInAttempt, forgetInFinding, forgetInTicket } from "./forget.ts";
import { nextReportingAgent } from "./interactions.ts";
import { getRollout, toRollout } from "./rollouts.ts";
import type { WritableDb } from "./schema.ts";
import { storedValue } from "./stored-values.ts";

/** An open ticket keeps its cohort for this long after the rollback, and a ticket or finding its examples. */
const EXAMPLES_KEPT_MS = 90 * DAY;

/** A judge's job has its interaction's id in its key, and nothing to do without the transcript. */
const HAS_NO_TRANSCRIPT = sql`kind = 'judge' and not exists (
  select 1 from transcripts where transcripts.agent = jobs.agent and transcripts.id = substr(jobs.key, length(jobs.agent) + 2))`;

/** A sweep yields after each batch. */
export type Sweep = AsyncGenerator<void>;

/** Deletes what is older than `before`, or has an end of its own that has passed. */
export async function* deleteExpired(
  db: WritableDb,
  now: number,
  before: number,
  presentation: Presentation,
): Sweep {
  const today = Math.floor(now / DAY);
  const examplesBefore = Math.min(before, now - EXAMPLES_KEPT_MS);
  const deletions = [
    () => deleteSome(db, "transcripts", ["agent", "id"], sql`expires_at <= ${now}`),
    () => deleteSome(db, "cases", ["agent", "id"], sql`expires_at <= ${now}`),
    () => deleteSome(db, "jobs", ["seq"], sql`state = 'done' and due_at < ${before}`),
    () =>
      deleteSome(db, "jobs", ["seq"], sql`state in ('failed', 'dismissed') and due_at < ${examplesBefore}`),
    () =>
      deleteSome(
        db,
        "jobs",
        ["seq"],
        sql`(state in ('failed', 'dismissed') or created_at < ${before}) and ${HAS_NO_TRANSCRIPT}`,
      ),
    () => deleteSome(db, "erased", ["digest"], sql`at < ${now - AUDIT_DAYS * DAY}`),
    () => deleteSome(db, "sessions", ["id"], sql`expires_at <= ${now}`),
    () => deleteSome(db, "audit", ["seq"], sql`at < ${now - AUDIT_DAYS * DAY}`),
    () =>
      deleteSome(
        db,
        "agent_hours",
        AGENT_HOUR_KEY,
        sql`hour < ${Math.floor((now - (HEALTH_DAYS + 1) * DAY) / HOUR)}`,
      ),
    () => deleteSome(db, "traffic", ["agent", "hour", "model"], sql`hour < ${Math.floor(before / HOUR)}`),
    () => deleteSome(db, "clusters", ["agent", "id"], sql`last_seen_at < ${before}`),
    () => deleteSome(db, "findings", ["id"], sql`state = 'tracked' and seen_at < ${before}`),
    () => deleteSome(db, "triage_runs", ["seq"], sql`at < ${before}`),
    () => deleteSome(db, "traffic_summaries", ["agent", "day"], sql`day < ${today - HISTORY_DAYS}`),
    () => deleteSome(db, "usage", ["day", "judge"], sql`day < ${today - DAYS_SHOWN}`),
    () => deleteSome(db, "agreement", AGREEMENT_KEY, sql`day < ${today - DAYS_SHOWN}`),
  ];
  for (const deleteBatch of deletions) {
    while (await deleteBatch()) yield;
  }
  yield* sweepSubjects(db);
  yield* sweepStoredValues(db, before);
  yield* sweepInteractions(db, before, examplesBefore);
  yield* sweepExamples(db, examplesBefore, presentation);
  // Last, once what they speak for has gone. One that is marked as erased waits until that is finished.
  const isUnheld = sql<boolean>`held_until < ${now} and example_at < ${examplesBefore} and owner <> ${ERASED}`;
  while (await deleteSome(db, "owners", ["agent", "id", "template"], isUnheld)) yield;
}

/** When examples were last swept, so that each old finding and ticket is read once. */
const examplesSweptUpTo = storedValue<number>("examples-swept");

async function* sweepExamples(db: WritableDb, before: number, presentation: Presentation): Sweep {
  const from = (await examplesSweptUpTo.get(db)) ?? 0;
  const findings = db
    .selectFrom("findings")
    .select("id")
    .where("seen_at", ">=", from)
    .where("seen_at", "<", before);
  const rollbacks = db
    .selectFrom("decisions")
    .select("rollout_id")
    .where("kind", "=", "aborted")
    .where("at", ">=", from)
    .where("at", "<", before);
  const [oldFindings, oldRollbacks] = [await findings.execute(), await rollbacks.execute()];
  for (const { id } of oldFindings) {
    await forgetInFinding(db, id, EVERYTHING, presentation);
    yield;
  }
  for (const { rollout_id } of oldRollbacks) {
    await forgetInTicket(db, rollout_id, EVERYTHING);
    yield;
  }
  const oldAttempts = await attemptsChangedBetween(db, from, before);
  for (const attempt of oldAttempts) {
    await forgetInAttempt(db, attempt, withoutCitedIds);
    yield;
  }
  if (oldFindings.length + oldRollbacks.length + oldAttempts.length > 0)
    await examplesSweptUpTo.set(db, before);
}

/** A window needs its subjects only while it is open. Later steps may adjust by the shadow step's. */
async function* sweepSubjects(db: WritableDb): Sweep {
  for (let after = ""; ; ) {
    const next = await db
      .selectFrom("subjects")
      .select("rollout_id")
      .where("rollout_id", ">", after)
      .orderBy("rollout_id")
      .limit(1)
      .executeTakeFirst();
    if (!next) return;
    const rollout = await getRollout(db, next.rollout_id);
    const openStep = hasEnded(rollout) ? rollout.policy.steps.length + 1 : openStepOf(rollout);
    const firstUnneeded = !hasEnded(rollout) && rollout.policy.gate.adjustForSubjects ? 2 : 1;
    const closed = sql<boolean>`rollout_id = ${rollout.id} and step >= ${firstUnneeded} and step < ${openStep}`;
    while (await deleteSome(db, "subjects", ["rollout_id", "step", "subject"], closed)) yield;
    after = rollout.id;
    yield;
  }
}

/** A rollout's chat threads, GitHub status and judges' weights are kept for as long after its end as raw records are. */
async function* sweepStoredValues(db: WritableDb, before: number): Sweep {
  for (let after = ""; ; ) {
    const rows = await db
      .selectFrom("stored_values")
      .innerJoin("rollouts", "rollouts.id", "stored_values.rollout_id")
      .select(["name", "rollouts.content"])
      .where("name", ">", after)
      .orderBy("name")
      .limit(DELETION_BATCH)
      .execute();
    const expired = rows
      .filter((row) => {
        const rollout = toRollout(row);
        return hasEnded(rollout) && rollout.since < before;
      })
      .map(({ name }) => name);
    if (expired.length > 0) await db.deleteFrom("stored_values").where("name", "in", expired).execute();
    yield;
    const last = rows[DELETION_BATCH - 1];
    if (!last) return;
    after = last.name;
  }
}

async function* sweepInteractions(db: WritableDb, before: number, cohortsBefore: number): Sweep {
  let agent = await nextReportingAgent(db, "");
  for (; agent !== null; agent = await nextReportingAgent(db, agent))
    yield* sweepAgent(db, agent, before, cohortsBefore);
}

/** Keeps a live rollout's interactions and, for a time, the cohort of a ticket that is not known to be closed. */
async function* sweepAgent(db: WritableDb, agent: string, before: number, cohortsBefore: number): Sweep {
  for (let after = { served_at: Number.MIN_SAFE_INTEGER, id: "" }; ; ) {
    const rows = await db
      .selectFrom("interactions")
      .select(["served_at", "id", "rollout_id", "arm"])
      .where("agent", "=", agent)
      .where(sql<boolean>`(served_at, id) > (${after.served_at}, ${after.id})`)
      .where("served_at", "<", before)
      .orderBy("served_at")
      .orderBy("id")
      .limit(DELETION_BATCH)
      .execute();
    const kept = new Map<string | null, "all" | "canary">();
    for (const id of new Set(rows.flatMap(({ rollout_id }) => rollout_id ?? []))) {
      const rollout = await getRollout(db, id);
      if (isLive(rollout)) kept.set(id, "all");
      else if (rollout.since >= cohortsBefore && (await hasOpenTicket(db, id))) kept.set(id, "canary");
    }
    const expired = rows
      .filter(({ rollout_id, arm }) => kept.get(rollout_id) !== "all" && kept.get(rollout_id) !== arm)
      .map(({ id }) => id);
    if (expired.length > 0) {
      await forgetNewestErrors(db, agent, expired);
      await db.deleteFrom("interactions").where("agent", "=", agent).where("id", "in", expired).execute();
    }
    yield;
    const last = rows[DELETION_BATCH - 1];
    if (!last) return;
    after = last;
  }
}
