import { z } from "zod";
import type { App, Services } from "../context.ts";
import { agentParams, pageQuery } from "../requests.ts";
import { attentionView, viewAttention } from "../views/attention.ts";
import { healthSpan, healthView, viewHealth } from "../views/health.ts";

export function healthRoutes(app: App, services: Services): void {
  const { store, clock } = services;
  const config = { permission: "view" } as const;

  app.get(
    "/v1/attention",
    {
      config,
      schema: {
        summary: "What needs a person: rollouts, and deliveries that are stuck.",
        querystring: z.object({ limit: pageQuery.shape.limit.unwrap().default(50) }),
        response: { 200: attentionView },
      },
    },
    ({ principal, query }) => store.read((db) => viewAttention(db, services, principal, query.limit)),
  );

  app.get(
    "/v1/agents/:agent/health",
    {
      config,
      schema: {
        summary: "Get an agent's scores over time, by category and model, and its worst recent replies.",
        params: agentParams,
        querystring: z.object({ span: healthSpan.default("7d") }),
        response: { 200: healthView },
      },
    },
    ({ params, query }) => store.read((db) => viewHealth(db, params.agent, query.span, clock.now())),
  );
}
