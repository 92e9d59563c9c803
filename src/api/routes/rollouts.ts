import { z } from "zod";
import { ACTIONS } from "../../core/decide/rollout/actions.ts";
import { PHASES } from "../../core/decide/rollout/rollout.ts";
import { agentName, identifier } from "../../core/parsing/fields.ts";
import { Refusal } from "../../core/refusal.ts";
import { listDecisions } from "../../store/decisions.ts";
import { listRollouts } from "../../store/rollouts.ts";
import { readServerState } from "../../store/server-state.ts";
import type { Principal } from "../access.ts";
import { requireAgent } from "../access.ts";
import { type App, reachableRollout, type Services, visibleAgents } from "../context.ts";
import { actionBody, agentParams, pageQuery, rolloutParams, startBody } from "../requests.ts";
import { viewDecision } from "../views/records.ts";
import {
  decisionView,
  pageOf,
  type RolloutDetail,
  type RolloutView,
  rolloutDetail,
  rolloutView,
} from "../views/schemas.ts";
import { rolloutInDetail, rolloutStatus } from "../views/status.ts";

export function rolloutRoutes(app: App, services: Services): void {
  const { store, clock, controller } = services;
  const detail = async (id: string, { role }: Principal): Promise<RolloutDetail> => {
    const rollout = await store.read((db) => rolloutInDetail(db, id, services));
    // A ticket names users' interactions.
    return role === "deployer" ? { ...rollout, ticket: null } : rollout;
  };

  app.post(
    "/v1/agents/:agent/rollouts",
    {
      config: { permission: "start" },
      schema: {
        summary: "Start a rollout. The same canary again is the same rollout, answered with 200.",
        params: agentParams,
        body: startBody,
        response: { 200: rolloutDetail, 201: rolloutDetail },
      },
    },
    async ({ params, body, principal }, reply) => {
      const isDeployer = principal.role === "deployer";
      if (isDeployer && (body.now || body.goBack))
        throw new Refusal("forbidden", "A deployer cannot end another rollout, as --now and --go-back do.");
      const request = {
        ...body,
        keepsPolicy: isDeployer,
        source: body.source ?? null,
        now: body.now ?? false,
      };
      const { rolloutId, created } = await controller.start(params.agent, request, { actor: principal.name });
      return reply.status(created ? 201 : 200).send(await detail(rolloutId, principal));
    },
  );

  app.get(
    "/v1/rollouts",
    {
      config: { permission: "follow" },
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
        const time = await readServerState(db, clock.now());
        const views: RolloutView[] = [];
        for (const rollout of items) views.push(await rolloutStatus(db, rollout, time, services));
        return { items: views, next };
      }),
  );

  app.get(
    "/v1/rollouts/:id",
    {
      config: { permission: "follow" },
      schema: {
        summary: "Get a rollout, with its ticket.",
        params: rolloutParams,
        response: { 200: rolloutDetail },
      },
    },
    async ({ params, principal }) => {
      const rollout = await detail(params.id, principal);
      requireAgent(principal, rollout.agent);
      return rollout;
    },
  );

  app.get(
    "/v1/rollouts/:id/decisions",
    {
      config: { permission: "follow" },
      schema: {
        summary: "List a rollout's decisions, oldest first.",
        params: rolloutParams,
        querystring: pageQuery,
        response: { 200: pageOf(decisionView) },
      },
    },
    async (request) => {
      const rollout = await reachableRollout(store, request);
      const { items, next } = await store.read((db) => listDecisions(db, rollout.id, request.query));
      return { items: items.map((decision) => viewDecision(decision, rollout)), next };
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
      const { id } = await reachableRollout(store, request);
      const policy = body?.policy;
      if (policy && params.action !== "retry") throw new Refusal("invalid", "policy: only retry takes one.");
      const rolloutId = await controller.act(
        id,
        params.action,
        { actor: principal.name, note: body?.note, expect: body?.expect },
        policy,
      );
      return detail(rolloutId, principal);
    },
  );
}
