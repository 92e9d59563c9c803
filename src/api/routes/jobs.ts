import { z } from "zod";
import { Refusal } from "../../core/refusal.ts";
import { addAuditEntry } from "../../store/audit.ts";
import { findJob, JOB_STATES, listJobs, updateJob } from "../../store/jobs.ts";
import { requireAgent } from "../access.ts";
import { type App, type Services, visibleAgents } from "../context.ts";
import { pageQuery } from "../requests.ts";
import { stuckAt } from "../views/attention.ts";
import { viewJob } from "../views/records.ts";
import { jobView, pageOf } from "../views/schemas.ts";

export function jobRoutes(app: App, { store, clock, settings }: Services): void {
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
    {
      config: { permission: "operate" },
      schema: {
        summary: "Run a failed job again.",
        params: z.object({ id: z.coerce.number().int() }),
        response: { 200: jobView },
      },
    },
    ({ params, principal }) =>
      store.transaction([], async ({ db, signal }) => {
        const job = await findJob(db, params.id);
        if (!job) throw new Refusal("not-found", `No job has the id ${params.id}.`);
        requireAgent(principal, job.agent);
        const again = { state: "pending" as const, attempts: 0, dueAt: clock.now() };
        const retried = job.state === "failed" ? await updateJob(db, job, again) : null;
        if (!retried) throw new Refusal("conflict", `Job ${job.id} has not failed. Nothing changed.`);
        signal({ topic: "jobs", kind: job.kind });
        const view = viewJob(retried, settings().jobHandlers);
        await addAuditEntry(db, {
          at: clock.now(),
          actor: principal.name,
          action: "retry-job",
          agent: job.agent || null,
          rolloutId: job.rolloutId ?? undefined,
          detail: `${job.kind}: ${view.summary}`,
        });
        return view;
      }),
  );
}
