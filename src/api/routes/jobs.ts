import { z } from "zod";
import { groupBy } from "../../core/measure/health/health.ts";
import type { AuditAction } from "../../core/operate/audit/entry.ts";
import { Refusal } from "../../core/refusal.ts";
import { addAuditEntry } from "../../store/audit.ts";
import {
  dismissJobs,
  findJob,
  JOB_STATES,
  type Job,
  type JobFilter,
  listJobs,
  runJobsNow,
} from "../../store/jobs.ts";
import type { Db } from "../../store/schema.ts";
import type { Transaction } from "../../store/store.ts";
import { type Principal, requireAgent } from "../access.ts";
import { type App, type Services, visibleAgents } from "../context.ts";
import { pageQuery } from "../requests.ts";
import { stuckAt } from "../views/attention.ts";
import { viewJob } from "../views/records.ts";
import { type JobView, jobView, pageOf } from "../views/schemas.ts";

const config = { permission: "operate" } as const;
const ofOne = { params: z.object({ id: z.coerce.number().int() }), response: { 200: jobView } };
const ofAll = { response: { 200: z.object({ jobs: z.int().describe("How many it changed.") }) } };

async function getJob(db: Db, id: number): Promise<Job> {
  const job = await findJob(db, id);
  if (!job) throw new Refusal("not-found", `No job has the id ${id}.`);
  return job;
}

function whyUnchanged({ id, state, running }: Job): string {
  if (running) return `Job ${id} is being sent at this moment. Nothing changed.`;
  return `Job ${id} is ${state === "pending" ? "not stuck" : `already ${state}`}. Nothing changed.`;
}

export function jobRoutes(app: App, { store, clock, settings }: Services): void {
  /** `change` returns the agent of each job that it changed. */
  const changeOne = (
    id: number,
    principal: Principal,
    action: AuditAction,
    change: (transaction: Transaction, job: Job) => Promise<string[]>,
  ): Promise<JobView> =>
    store.transaction([], async (transaction) => {
      const { db } = transaction;
      const job = await getJob(db, id);
      requireAgent(principal, job.agent);
      if ((await change(transaction, job)).length === 0) throw new Refusal("conflict", whyUnchanged(job));
      const view = viewJob(await getJob(db, id), settings().jobHandlers);
      await addAuditEntry(db, {
        at: clock.now(),
        actor: principal.name,
        action,
        agent: job.agent || null,
        rolloutId: job.rolloutId ?? undefined,
        detail: `${job.kind}: ${view.summary}`,
      });
      return view;
    });

  const changeAllStuck = (
    principal: Principal,
    action: AuditAction,
    change: (transaction: Transaction, filter: JobFilter) => Promise<string[]>,
  ): Promise<{ jobs: number }> =>
    store.transaction([], async (transaction) => {
      const { db } = transaction;
      const at = clock.now();
      const agents = await change(transaction, {
        stuck: stuckAt(at),
        among: await visibleAgents(db, principal),
      });
      for (const [agent, { length }] of groupBy(agents, String)) {
        const detail = `Stuck deliveries, all at once: ${length}.`;
        await addAuditEntry(db, { at, actor: principal.name, action, agent: agent || null, detail });
      }
      return { jobs: agents.length };
    });

  app.get(
    "/v1/jobs",
    {
      config: { permission: "view" },
      schema: {
        summary: "List deliveries and other jobs, newest first, with why any is stuck.",
        querystring: pageQuery.extend({
          state: z.enum(JOB_STATES).optional(),
          stuck: z.stringbool().optional().describe("Only those that have failed or are held up."),
        }),
        response: { 200: pageOf(jobView) },
      },
    },
    ({ query, principal }) =>
      store.read(async (db) => {
        const { items, next } = await listJobs(
          db,
          {
            state: query.state,
            stuck: query.stuck ? stuckAt(clock.now()) : undefined,
            among: await visibleAgents(db, principal),
          },
          query,
        );
        return { items: items.map((job) => viewJob(job, settings().jobHandlers)), next };
      }),
  );

  app.post(
    "/v1/jobs/:id/retry",
    { config, schema: { summary: "Run a failed, waiting or dismissed job now.", ...ofOne } },
    ({ params, principal }) =>
      changeOne(params.id, principal, "retry-job", async (transaction, job) => {
        const changed = await runJobsNow(transaction, { id: job.id }, clock.now());
        // It cannot overtake those that wait before it.
        await runJobsNow(transaction, { state: "pending", before: job }, clock.now());
        return changed;
      }),
  );

  app.post(
    "/v1/jobs/:id/dismiss",
    { config, schema: { summary: "Give up on a stuck job.", ...ofOne } },
    ({ params: { id }, principal }) =>
      changeOne(id, principal, "dismiss-job", (transaction) =>
        dismissJobs(transaction, { id, stuck: stuckAt(clock.now()) }),
      ),
  );

  app.post(
    "/v1/jobs/retry",
    { config, schema: { summary: "Run every stuck job now.", ...ofAll } },
    ({ principal }) =>
      changeAllStuck(principal, "retry-job", (transaction, filter) =>
        runJobsNow(transaction, filter, clock.now()),
      ),
  );

  app.post(
    "/v1/jobs/dismiss",
    { config, schema: { summary: "Give up on every failed job.", ...ofAll } },
    ({ principal }) =>
      changeAllStuck(principal, "dismiss-job", (transaction, filter) =>
        dismissJobs(transaction, { ...filter, state: "failed" }),
      ),
  );
}
