import cookies from "@fastify/cookie";
import swagger from "@fastify/swagger";
import Fastify, { type FastifyBaseLogger, type FastifyRequest, LogController } from "fastify";
import { jsonSchemaTransform, serializerCompiler, type ZodTypeProvider } from "fastify-type-provider-zod";
import { z } from "zod";
import { describeIssues } from "../core/parsing/issues.ts";
import { parseJson } from "../core/parsing/json.ts";
import { countValues } from "../core/parsing/values.ts";
import { Refusal } from "../core/refusal.ts";
import { SECOND } from "../core/time/duration.ts";
import { VERSION, VERSION_HEADER } from "../core/version.ts";
import { limitBodies } from "./body-budget.ts";
import type { App, Services } from "./context.ts";
import { guard } from "./guard.ts";
import { BODY_LIMIT_MB, problem, sendProblem } from "./problems.ts";
import { agentRoutes } from "./routes/agents.ts";
import { assignmentRoutes } from "./routes/assignments.ts";
import { auditRoutes } from "./routes/audit.ts";
import { autofixRoutes } from "./routes/autofix.ts";
import { dashboardRoutes } from "./routes/dashboard.ts";
import { eraseRoutes } from "./routes/erase.ts";
import { evidenceRoutes } from "./routes/evidence.ts";
import { freezeRoutes } from "./routes/freeze.ts";
import { healthRoutes } from "./routes/health.ts";
import { intakeRoutes } from "./routes/intake.ts";
import { integrationRoutes } from "./routes/integrations.ts";
import { jobRoutes } from "./routes/jobs.ts";
import { judgeRoutes } from "./routes/judges.ts";
import { ofrepRoutes } from "./routes/ofrep.ts";
import { oidcRoutes } from "./routes/oidc.ts";
import { rolloutRoutes } from "./routes/rollouts.ts";
import { serviceRoutes } from "./routes/service.ts";
import { sessionRoutes } from "./routes/session.ts";
import { ticketRoutes } from "./routes/tickets.ts";
import { triageRoutes } from "./routes/triage.ts";

export async function createApp(services: Services, log: FastifyBaseLogger): Promise<App> {
  const app = Fastify({
    loggerInstance: log,
    // A URL can hold a subject's id, so requests are logged below, by route.
    logController: new LogController({ disableRequestLogging: true }),
    bodyLimit: BODY_LIMIT_MB * 1024 * 1024,
    requestTimeout: 30 * SECOND,
    routerOptions: { maxParamLength: 1000 },
    return503OnClosing: false,
    frameworkErrors: sendProblem,
  }).withTypeProvider<ZodTypeProvider>();

  app.setSerializerCompiler(serializerCompiler);
  app.setValidatorCompiler<z.ZodType>(({ schema }) => (value) => {
    const result = schema.safeParse(value);
    return result.success
      ? { value: result.data }
      : { error: new Refusal("invalid", describeIssues(result.error)) };
  });
  app.removeAllContentTypeParsers();
  limitBodies(app);
  app.addContentTypeParser(
    "application/json",
    { parseAs: "buffer" },
    async (request: FastifyRequest, body: Buffer) => {
      request.admit({ bytes: body.length, values: countValues(body) });
      const { parseBody = parseJson } = request.routeOptions.config;
      return parseBody(new TextDecoder().decode(body));
    },
  );
  app.setErrorHandler(sendProblem);
  app.setNotFoundHandler((request, reply) =>
    sendProblem(
      new Refusal("not-found", "There is no such route. /openapi.json lists them."),
      request,
      reply,
    ),
  );

  app.decorateRequest("principal");
  await app.register(cookies);
  app.addHook("onRequest", guard(services));
  app.addHook("onError", (request, _reply, error) => services.audit.recordRefusal(request, error));
  app.addHook("onSend", async (_request, reply) => {
    reply.header("x-content-type-options", "nosniff");
    reply.header(VERSION_HEADER, VERSION);
    if (!reply.hasHeader("cache-control")) reply.header("cache-control", "no-store");
  });
  app.addHook(
    "onResponse",
    async ({ method, routeOptions, log }, { statusCode: status, elapsedTime: ms }) => {
      const route = routeOptions.url ?? "unknown";
      services.metrics.timeRequest(route, status, ms);
      log[status === 401 || status === 403 ? "warn" : "debug"]({ method, route, status, ms }, "request");
    },
  );

  await app.register(swagger, {
    openapi: {
      openapi: "3.1.0",
      info: { title: "Scoregate", version: "1" },
      components: { securitySchemes: { token: { type: "http", scheme: "bearer" } } },
      security: [{ token: [] }],
    },
    transform(route) {
      const { schema, url } = jsonSchemaTransform(route);
      const failure = {
        description: "A problem.",
        content: { "application/problem+json": { schema: z.toJSONSchema(problem) } },
      };
      return {
        url,
        schema: { ...schema, response: { 200: {}, ...(schema.response as object), default: failure } },
      };
    },
  });
  for (const routes of [
    rolloutRoutes,
    agentRoutes,
    intakeRoutes,
    assignmentRoutes,
    evidenceRoutes,
    jobRoutes,
    judgeRoutes,
    triageRoutes,
    ticketRoutes,
    autofixRoutes,
    ofrepRoutes,
    integrationRoutes,
    freezeRoutes,
    healthRoutes,
    auditRoutes,
    eraseRoutes,
    sessionRoutes,
    oidcRoutes,
    dashboardRoutes,
    serviceRoutes,
  ])
    routes(app, services);
  return app;
}
