import type { FastifyRequest } from "fastify";
import { z } from "zod";
import { listCohort } from "../evidence/interactions.ts";
import { agentName, identifier } from "../input/fields.ts";
import { Refusal } from "../input/refusal.ts";
import { ACTIONS } from "../rollout/actions.ts";
import { PHASES, type Rollout } from "../rollout/rollout.ts";
import { listDecisions } from "../store/decisions.ts";
import { getRollout, listRollouts } from "../store/rollouts.ts";
import { requireAgent } from "./access.ts";
import { type App, type Services, visibleAgents } from "./context.ts";
import { actionBody, agentParams, pageQuery, rolloutParams, startBody, toPolicy } from "./requests.ts";
import {
  decisionView,
  interactionView,
  pageOf,
  type RolloutDetail,
  rolloutDetail,
  rolloutView,
} from "./responses.ts";
import { rolloutInDetail, rolloutStatus } from "./status.ts";
import { viewDecision, viewInteraction } from "./views.ts";

export function rolloutRoutes(app: App, { store, clock, controller, jobKinds }: Services): void {
  const detail = (id: string): Promise<RolloutDetail> =>
    store.read((db) => rolloutInDetail(db, id, clock.now(), jobKinds));
  const reachable = async (request: FastifyRequest, id: string): Promise<Rollout> => {
    const rollout = await store.read((db) => getRollout(db, id));
    requireAgent(request.principal, rollout.agent);
    return rollout;
  };

  app.post(
    "/v1/agents/:agent/rollouts",
    {
      config: { permission: "operate" },
      schema: {
        summary: "Start a rollout. The same canary again is the same rollout, answered with 200.",
        params: agentParams,
        body: startBody,
        response: { 200: rolloutDetail, 201: rolloutDetail },
      },
    },
    async ({ params, body, principal }, reply) => {
      const request = {
        ...body,
        policy: toPolicy(body.policy),
        source: body.source ?? null,
        now: body.now ?? false,
      };
      const { rolloutId, created } = await controller.start(params.agent, request, { actor: principal.name });
      return reply.status(created ? 201 : 200).send(await detail(rolloutId));
    },
  );

  app.get(
    "/v1/rollouts",
    {
      config: { permission: "view" },
      schema: {
        summary: "List rollouts, newest first.",
        querystring: pageQuery.extend({
          agent: agentName.optional(),
          canary: identifier.optional(),
          phase: z.enum(PHASES).optional(),
        }),
        response: { 200: pageOf(rolloutView) },
      },
    },
    ({ query, principal }) =>
      store.read(async (db) => {
        if (query.agent) requireAgent(principal, query.agent);
        const { items, next } = await listRollouts(
          db,
          { ...query, among: await visibleAgents(db, principal) },
          query,
        );
        return {
          items: await Promise.all(items.map((rollout) => rolloutStatus(db, rollout, clock.now()))),
          next,
        };
      }),
  );

  app.get(
    "/v1/rollouts/:id",
    {
      config: { permission: "view" },
      schema: {
        summary: "Get a rollout, with its ticket.",
        params: rolloutParams,
        response: { 200: rolloutDetail },
      },
    },
    async ({ params, principal }) => {
      const rollout = await detail(params.id);
      requireAgent(principal, rollout.agent);
      return rollout;
    },
  );

  app.get(
    "/v1/rollouts/:id/decisions",
    {
      config: { permission: "view" },
      schema: {
        summary: "List a rollout's decisions, oldest first.",
        params: rolloutParams,
        querystring: pageQuery,
        response: { 200: pageOf(decisionView) },
      },
    },
    async (request) => {
      const rollout = await reachable(request, request.params.id);
      const { items, next } = await store.read((db) => listDecisions(db, rollout.id, request.query));
      return { items: items.map((decision) => viewDecision(decision, rollout)), next };
    },
  );

  app.get(
    "/v1/rollouts/:id/cohort",
    {
      config: { permission: "view" },
      schema: {
        summary: "List the interactions that the canary served, lowest score first.",
        params: rolloutParams,
        querystring: pageQuery.extend({
          cluster: z
            .string()
            .regex(/^[a-z0-9-]{1,20}$/, "must be a cluster's id, failed or any-error")
            .optional(),
        }),
        response: { 200: pageOf(interactionView) },
      },
    },
    async (request) => {
      const { id } = await reachable(request, request.params.id);
      const { items, next } = await store.read((db) => listCohort(db, id, request.query));
      return { items: items.map(viewInteraction), next };
    },
  );

  app.post(
    "/v1/rollouts/:id/:action",
    {
      config: { permission: "operate" },
      schema: {
        summary:
          "Act on a rollout. promote skips the gate and needs a note; retry answers with the new rollout.",
        params: rolloutParams.extend({ action: z.enum(ACTIONS) }),
        body: actionBody,
        response: { 200: rolloutDetail },
      },
    },
    async (request) => {
      const { params, body, principal } = request;
      const { id } = await reachable(request, params.id);
      const policy = body?.policy ? toPolicy(body.policy) : undefined;
      if (policy && params.action !== "retry") throw new Refusal("invalid", "policy: only retry takes one.");
      return detail(
        await controller.act(id, params.action, { actor: principal.name, note: body?.note }, policy),
      );
    },
  );
}
