import type { FastifyRequest } from "fastify";
import { z } from "zod";
import { COHORT_QUERY } from "../../core/decide/rollout/links.ts";
import type { Rollout } from "../../core/decide/rollout/rollout.ts";
import { erasedId } from "../../core/operate/erasure/digests.ts";
import { identifier } from "../../core/parsing/fields.ts";
import { findSurgedCluster } from "../../engine/tickets.ts";
import { listCohort } from "../../store/cohort.ts";
import { loadInteractions } from "../../store/interactions.ts";
import { findTranscript } from "../../store/transcripts.ts";
import { loadVariantChanges } from "../../store/variant-changes.ts";
import { isOperatorOf, type Principal } from "../access.ts";
import { type App, reachableRollout, type Services } from "../context.ts";
import { notFound } from "../not-found.ts";
import { agentParams, pageQuery, rolloutParams } from "../requests.ts";
import { exportCohort } from "../views/cohort-export.ts";
import { evidenceView, stepEvidence } from "../views/evidence.ts";
import { viewWorstPairs } from "../views/pairs.ts";
import { viewChanges, viewInteraction, viewInteractionDetail } from "../views/records.ts";
import { changesView, interactionDetail, interactionView, pageOf, worstPairsView } from "../views/schemas.ts";

const cluster = z
  .string()
  .regex(/^[a-z0-9-]{1,20}$/, "must be a cluster's id, failed or any-error")
  .optional();
const config = { permission: "view" } as const;

/** A rollout's page shows this many. Reading further counts as an export. */
const COHORT_ROWS_ON_PAGE = 10;

/** Relative to the cohort's route, so that it holds behind any proxy. */
function cohortPage({ params }: FastifyRequest): string {
  return `../../../#/rollouts/${encodeURIComponent((params as { id: string }).id)}${COHORT_QUERY}`;
}

const NO_INTERACTION = "There is no such interaction. It was never reported, or it has expired.";

export function evidenceRoutes(app: App, { store, clock, audit }: Services): void {
  const recordExport = ({ name }: Principal, { id, agent, canary }: Rollout, format: string): Promise<void> =>
    audit.recordOnce({
      actor: name,
      action: "export",
      agent,
      rolloutId: id,
      detail: `The cohort of ${canary.id}, as ${format}.`,
    });

  app.get(
    "/v1/rollouts/:id/steps/:step",
    {
      config,
      schema: {
        summary: "Get a step's evidence: the drop over time, distributions, breakdowns and error clusters.",
        params: rolloutParams.extend({ step: z.coerce.number().int() }),
        response: { 200: evidenceView },
      },
    },
    async (request) => {
      const rollout = await reachableRollout(store, request);
      return store.read((db) => stepEvidence(db, rollout, request.params.step, clock.now()));
    },
  );

  app.get(
    "/v1/rollouts/:id/pairs",
    {
      config,
      schema: {
        summary: "List the shadow step's worst pairs: where the canary alone failed, and then by the drop.",
        params: rolloutParams,
        response: { 200: worstPairsView },
      },
    },
    async (request) => {
      const rollout = await reachableRollout(store, request);
      return store.read((db) => viewWorstPairs(db, rollout));
    },
  );

  app.get(
    "/v1/rollouts/:id/changes",
    {
      config,
      schema: {
        summary: "List what differs between the baseline and the canary.",
        params: rolloutParams,
        response: { 200: changesView },
      },
    },
    async (request) => {
      const rollout = await reachableRollout(store, request);
      const changes = await store.read((db) => loadVariantChanges(db, rollout));
      return viewChanges(changes, isOperatorOf(request.principal, rollout.agent));
    },
  );

  app.get(
    "/v1/agents/:agent/interactions/:id",
    {
      config,
      schema: {
        summary: "Get one interaction, with its scores and metrics.",
        params: agentParams.extend({ id: identifier }),
        response: { 200: interactionDetail },
      },
    },
    async ({ params, principal }) => {
      const { agent, id } = params;
      const [found] = await store.read((db) =>
        loadInteractions(db, [params, { agent, id: erasedId(agent, id) }]),
      );
      if (!found) throw await store.read((db) => notFound(db, params, NO_INTERACTION));
      const transcript = await store.read((db) => findTranscript(db, params.agent, params.id, clock.now()));
      const isOperator = isOperatorOf(principal, agent);
      if (isOperator && transcript?.result) {
        const detail = "Read the panel's reasoning.";
        await audit.recordOnce({
          actor: principal.name,
          action: "read-transcript",
          agent,
          interactionId: id,
          detail,
        });
      }
      return viewInteractionDetail({ ...found.interaction, id }, { isOperator, transcript });
    },
  );

  app.get(
    "/v1/rollouts/:id/cohort",
    {
      config: { ...config, pageForPeople: cohortPage },
      schema: {
        summary:
          "List the interactions that the canary served: errors that surged, then failures, then by score.",
        params: rolloutParams,
        querystring: pageQuery.extend({ cluster }),
        response: { 200: pageOf(interactionView) },
      },
    },
    async (request) => {
      const rollout = await reachableRollout(store, request);
      const { limit, cursor } = request.query;
      if (limit > COHORT_ROWS_ON_PAGE || cursor) await recordExport(request.principal, rollout, "JSON");
      const { items, next } = await store.read(async (db) =>
        listCohort(
          db,
          { rolloutId: rollout.id, surged: await findSurgedCluster(db, rollout) },
          request.query,
        ),
      );
      return { items: items.map(viewInteraction), next };
    },
  );

  app.get(
    "/v1/rollouts/:id/cohort.csv",
    {
      config,
      schema: {
        summary: "Export the whole cohort.",
        params: rolloutParams,
        querystring: z.object({ cluster }),
      },
    },
    async (request, reply) => {
      const rollout = await reachableRollout(store, request);
      await recordExport(request.principal, rollout, "CSV");
      reply
        .type("text/csv; charset=utf-8")
        .header("content-disposition", `attachment; filename="cohort-${rollout.id}.csv"`);
      return reply.send(exportCohort(store, rollout, request.query.cluster));
    },
  );
}
