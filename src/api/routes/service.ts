import type { RouteShorthandOptions } from "fastify";
import { z } from "zod";
import { policyFields } from "../../core/decide/policy/policy.ts";
import { Refusal } from "../../core/refusal.ts";
import { ticketData } from "../../core/report/ticket/rollback-schema.ts";
import { pingDatabase } from "../../store/server-state.ts";
import { requireEveryAgent } from "../access.ts";
import type { App, Services } from "../context.ts";

export const JSON_SCHEMAS = {
  "policy.json": z.toJSONSchema(policyFields),
  "ticket.json": z.toJSONSchema(ticketData, { io: "input" }),
};

export function serviceRoutes(app: App, { store, metrics, isStopping }: Services): void {
  const publicRoute = (summary: string): RouteShorthandOptions => ({
    config: { permission: "public" as const },
    schema: { summary, security: [] },
  });

  app.get("/healthz", publicRoute("Whether the process is alive."), () => ({ status: "ok" }));

  app.get(
    "/readyz",
    publicRoute("Whether the database answers and the server is not stopping."),
    async () => {
      if (isStopping()) throw new Refusal("busy", "The server is stopping.");
      await store.read(pingDatabase);
      return { status: "ready" };
    },
  );

  app.get("/openapi.json", publicRoute("This document."), () => app.swagger());

  for (const [name, schema] of Object.entries(JSON_SCHEMAS)) {
    app.get(`/schemas/${name}`, publicRoute("A JSON Schema."), () => schema);
  }

  app.get(
    "/metrics",
    { config: { permission: "view" }, schema: { summary: "Prometheus metrics." } },
    async ({ principal }, reply) => {
      requireEveryAgent(principal, "Metrics name");
      return reply.type(metrics.contentType).send(await metrics.scrape());
    },
  );
}
