import { type Selectable, type SelectQueryBuilder, sql, type Updateable } from "kysely";
import { among } from "./database/statements.ts";
import { newestFirst, type Page, type PageRequest } from "./page.ts";
import type { Db, Tables, WritableDb } from "./schema.ts";
import type { Transaction } from "./store.ts";

export const JOB_STATES = ["pending", "done", "failed", "dismissed"] as const;
export type JobState = (typeof JOB_STATES)[number];

export interface NewJob<Payload = unknown> {
  kind: string;
  /** Unique within the kind: a second job with the same key is ignored. */
  key: string;
  /** Jobs of one kind in one lane run in the order in which they were added. */
  lane: string;
  agent: string;
  rolloutId: string | null;
  payload: Payload;
}

export interface Job<Payload = unknown> extends NewJob<Payload> {
  id: number;
  state: JobState;
  createdAt: number;
  /** While it runs, this is the end of its lease: if its process dies, it is simply due again. */
  dueAt: number;
  running: boolean;
  attempts: number;
  lastError: string | null;
}

export interface JobFilter {
  id?: number;
  /** Only the earlier jobs of this one's lane. */
  before?: Job;
  state?: JobState;
  rolloutId?: string;
  among?: string[];
  /** Only deliveries that are in trouble. */
  stuck?: StuckFilter;
}

/** A pending job is in trouble if an attempt has failed, or if it has waited too long, as it does behind one that has. */
export interface StuckFilter {
  madeBefore: number;
  /** Work that waits in a queue by design. Only its failures count. */
  bulkKinds: string[];
}

// A literal, because a partial index is not used for a parameter.
const PENDING = sql.lit("pending" as const);

function toJob(row: Selectable<Tables["jobs"]>): Job {
  const { seq, kind, key, lane, agent, state, attempts } = row;
  return {
    id: seq,
    kind,
    key,
    lane,
    agent,
    rolloutId: row.rollout_id,
    payload: JSON.parse(row.payload),
    state,
    createdAt: row.created_at,
    dueAt: row.due_at,
    running: row.leased === 1,
    attempts,
    lastError: row.last_error,
  };
}

export async function addJob({ db, signal }: Transaction, job: NewJob, now: number): Promise<void> {
  const { rolloutId, payload, ...names } = job;
  await db
    .insertInto("jobs")
    .values({
      ...names,
      rollout_id: rolloutId,
      payload: JSON.stringify(payload),
      state: "pending",
      created_at: now,
      due_at: now,
      leased: 0,
      attempts: 0,
    })
    .onConflict((conflict) => conflict.doNothing())
    .execute();
  signal({ topic: "jobs", kind: job.kind });
}

/** The job of a kind that is due soonest, among those at the head of their lane. */
export async function nextJob(db: Db, kind: string): Promise<Job | null> {
  const row = await db
    .selectFrom("jobs")
    .selectAll()
    .where("kind", "=", kind)
    .where("state", "=", PENDING)
    .where(({ not, exists, selectFrom }) =>
      not(
        exists(
          selectFrom("jobs as earlier")
            .select("earlier.seq")
            .where("earlier.state", "=", PENDING)
            .whereRef("earlier.kind", "=", "jobs.kind")
            .whereRef("earlier.lane", "=", "jobs.lane")
            .whereRef("earlier.seq", "<", "jobs.seq"),
        ),
      ),
    )
    .orderBy("due_at")
    .limit(1)
    .executeTakeFirst();
  return row ? toJob(row) : null;
}

/** Moves a job on from the state in which it was read. Null if another process got there first. */
export async function updateJob(db: WritableDb, job: Job, changes: Partial<Job>): Promise<Job | null> {
  const next = { ...job, ...changes };
  const { state, attempts } = next;
  const { numUpdatedRows } = await db
    .updateTable("jobs")
    .set({ state, attempts, due_at: next.dueAt, leased: Number(next.running), last_error: next.lastError })
    .where("seq", "=", job.id)
    .where("state", "=", job.state)
    .where("attempts", "=", job.attempts)
    .where("due_at", "=", job.dueAt)
    .executeTakeFirstOrThrow();
  return numUpdatedRows > 0n ? next : null;
}

export async function removeJob(db: WritableDb, { id }: Job): Promise<void> {
  await db.deleteFrom("jobs").where("seq", "=", id).execute();
}

/** The jobs of some lanes, or of all, that are pending or have failed, oldest first. */
export async function unfinishedJobs(db: Db, kind: string, lanes?: string[]): Promise<Job[]> {
  let query = db.selectFrom("jobs").where("state", "in", ["pending", "failed"]).where("kind", "=", kind);
  if (lanes) query = query.where(among(db, "lane", lanes));
  const rows = await query.selectAll().orderBy("seq").execute();
  return rows.map(toJob);
}

/** The jobs of a kind that were dismissed, and after which their lanes have had no other. */
export async function lastJobsDismissed(db: Db, kind: string): Promise<Job[]> {
  const later = sql`select 1 from jobs as later where later.kind = jobs.kind and later.lane = jobs.lane and later.seq > jobs.seq`;
  const rows = await db
    .selectFrom("jobs")
    .selectAll()
    .where("state", "=", "dismissed")
    .where("kind", "=", kind)
    .where(sql<boolean>`not exists (${later})`)
    .execute();
  return rows.map(toJob);
}

export async function findJobByKey(db: Db, kind: string, key: string): Promise<Job | null> {
  const row = await db
    .selectFrom("jobs")
    .selectAll()
    .where("kind", "=", kind)
    .where("key", "=", key)
    .executeTakeFirst();
  return row ? toJob(row) : null;
}

export async function findJob(db: Db, id: number): Promise<Job | null> {
  const row = await db.selectFrom("jobs").selectAll().where("seq", "=", id).executeTakeFirst();
  return row ? toJob(row) : null;
}

function matchingJobs(db: Db, filter: JobFilter): SelectQueryBuilder<Tables, "jobs", object> {
  let query = db.selectFrom("jobs");
  if (filter.id !== undefined) query = query.where("seq", "=", filter.id);
  if (filter.before) {
    const { id, kind, lane } = filter.before;
    query = query.where("kind", "=", kind).where("lane", "=", lane).where("seq", "<", id);
  }
  if (filter.state) query = query.where("state", "=", filter.state);
  if (filter.rolloutId) query = query.where("rollout_id", "=", filter.rolloutId);
  if (filter.among) query = query.where(among(db, "agent", filter.among));
  if (filter.stuck) {
    const { madeBefore, bulkKinds } = filter.stuck;
    const isHeldUp = sql`not ${among(db, "kind", bulkKinds)} and (last_error is not null or created_at < ${madeBefore})`;
    query = query
      .where("state", "in", ["pending", "failed"])
      .where(sql<boolean>`(state = 'failed' or ${isHeldUp})`);
  }
  return query;
}

/** Newest first. */
export function listJobs(db: Db, filter: JobFilter, page: PageRequest): Promise<Page<Job>> {
  return newestFirst(matchingJobs(db, filter).selectAll(), page, toJob);
}

export async function countJobs(db: Db, filter: JobFilter): Promise<number> {
  const { jobs } = await matchingJobs(db, filter)
    .select(({ fn }) => fn.countAll<number>().as("jobs"))
    .executeTakeFirstOrThrow();
  return jobs;
}

/** Makes the jobs that are neither done nor running due, with all their attempts ahead of them. Returns the agent of each. */
export function runJobsNow(transaction: Transaction, filter: JobFilter, now: number): Promise<string[]> {
  return changeIdleJobs(transaction, filter, { state: "pending", attempts: 0, due_at: now });
}

export function dismissJobs(transaction: Transaction, filter: JobFilter): Promise<string[]> {
  return changeIdleJobs(transaction, filter, { state: "dismissed" });
}

async function changeIdleJobs(
  { db, signal }: Transaction,
  filter: JobFilter,
  changes: Updateable<Tables["jobs"]>,
): Promise<string[]> {
  const changed = await db
    .updateTable("jobs")
    .set(changes)
    .where("seq", "in", matchingJobs(db, filter).select("seq"))
    .where("state", "!=", "done")
    .where("leased", "=", 0)
    .returning(["kind", "agent"])
    .execute();
  for (const kind of new Set(changed.map((row) => row.kind))) signal({ topic: "jobs", kind });
  return changed.map(({ agent }) => agent);
}

export interface Backlog {
  kind: string;
  state: JobState;
  jobs: number;
  oldest: number;
}

export function backlog(db: Db): Promise<Backlog[]> {
  return db
    .selectFrom("jobs")
    .select(({ fn }) => [
      "kind",
      "state",
      fn.countAll<number>().as("jobs"),
      fn.min("created_at").as("oldest"),
    ])
    .where("state", "in", ["pending", "failed"])
    .groupBy(["kind", "state"])
    .execute();
}
