import { randomUUID } from "node:crypto";
import { z } from "zod";
import { agentName, identifier } from "../../core/parsing/fields.ts";
import { section } from "../../core/parsing/issues.ts";
import { Refusal } from "../../core/refusal.ts";
import { TICKETS_A_DAY } from "../../core/report/findings/choose.ts";
import { FINDING_STATES } from "../../core/report/findings/finding.ts";
import { toIso } from "../../core/time/duration.ts";
import { findUnclosedFindings } from "../../integrations/linear/unsent-moves.ts";
import { addAuditEntry } from "../../store/audit.ts";
import { findFinding, listFindings } from "../../store/findings.ts";
import { findJobByKey } from "../../store/jobs.ts";
import { findReport, lastReport } from "../../store/triage-runs.ts";
import { cycleAt } from "../../triage/schedule.ts";
import { enqueueRun, triageJob } from "../../triage/triage-job.ts";
import { requireAgent, requireEveryAgent } from "../access.ts";
import { type App, type Services, visibleAgents } from "../context.ts";
import { pageQuery } from "../requests.ts";
import { pageOf } from "../views/schemas.ts";
import { findingView, runView, triageView, viewFindings, viewReport } from "../views/triage.ts";

const params = z.object({ id: identifier });
const config = { permission: "view" } as const;

export function triageRoutes(app: App, { store, clock, settings }: Services): void {
  app.get(
    "/v1/findings",
    {
      config,
      schema: {
        summary: "List findings, the most urgent first.",
        querystring: pageQuery.extend({
          agent: agentName.optional(),
          state: z.enum(FINDING_STATES).optional(),
        }),
        response: { 200: pageOf(findingView) },
      },
    },
    ({ query, principal }) =>
      store.read(async (db) => {
        const among = await visibleAgents(db, principal);
        const unclosed = await findUnclosedFindings(db);
        const { items, next } = await listFindings(db, { ...query, among, unclosed }, query);
        return { items: await viewFindings(db, items), next };
      }),
  );

  app.get(
    "/v1/findings/:id",
    { config, schema: { summary: "Get a finding.", params, response: { 200: findingView } } },
    async ({ params: { id }, principal }) => {
      const finding = await store.read((db) => findFinding(db, id));
      if (!finding) throw new Refusal("not-found", `No finding has the id ${id}.`);
      requireAgent(principal, finding.agent);
      const [view] = await store.read((db) => viewFindings(db, [finding]));
      return view;
    },
  );

  app.get(
    "/v1/triage",
    { config, schema: { summary: "Whether triage is on, and when it runs.", response: { 200: triageView } } },
    async () => {
      const { triage } = settings();
      const last = await store.read(lastReport);
      const nextRunAt = triage.enabled ? toIso(cycleAt(triage, clock.now()).endsAt) : null;
      return {
        ...triage,
        ticketsADay: TICKETS_A_DAY,
        nextRunAt,
        lastRun: last && { ...last, at: toIso(last.at) },
      };
    },
  );

  app.post(
    "/v1/triage/runs",
    {
      config: { permission: "operate" },
      schema: {
        summary: "Run triage now.",
        body: section({ dryRun: z.boolean().default(false) }).nullish(),
        response: { 202: runView },
      },
    },
    async ({ body, principal }, reply) => {
      requireEveryAgent(principal, "A run covers");
      const dryRun = body?.dryRun ?? false;
      if (!settings().triage.enabled && !dryRun) {
        throw new Refusal(
          "conflict",
          "Triage is off. Set triage.enabled in the server's config, or ask for a dry run.",
        );
      }
      const id = randomUUID();
      await store.transaction([], async (transaction) => {
        const at = clock.now();
        await enqueueRun(transaction, { id, dryRun }, at);
        const detail = dryRun ? "Asked for a dry run of triage." : "Ran triage.";
        await addAuditEntry(transaction.db, {
          at,
          actor: principal.name,
          action: "run-triage",
          agent: null,
          detail,
        });
      });
      return reply.status(202).send({ id, error: null, report: null });
    },
  );

  app.get(
    "/v1/triage/runs/:id",
    {
      config,
      schema: { summary: "Get a run. A scheduled one's id is its date.", params, response: { 200: runView } },
    },
    ({ params: { id }, principal }) =>
      store.read(async (db) => {
        requireEveryAgent(principal, "A run covers");
        // In this order, since the job goes only after the report has come.
        const job = await findJobByKey(db, triageJob.kind, id);
        const report = await findReport(db, id);
        if (!job && !report) throw new Refusal("not-found", `No run has the id ${id}.`);
        return { id, error: report ? null : (job?.lastError ?? null), report: report && viewReport(report) };
      }),
  );
}
