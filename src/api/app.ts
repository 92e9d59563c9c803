import swagger from "@fastify/swagger";
import Fastify, { type FastifyBaseLogger, type FastifyRequest, LogController } from "fastify";
import { jsonSchemaTransform, serializerCompiler, type ZodTypeProvider } from "fastify-type-provider-zod";
import { z } from "zod";
import { describeIssues } from "../input/issues.ts";
import { messageOf, Refusal } from "../input/refusal.ts";
import { SECOND } from "../time/duration.ts";
import {
  LOCAL,
  requireAgent,
  requireLocal,
  requirePermission,
  type TokenConfig,
  tokenDirectory,
} from "./access.ts";
import { agentRoutes } from "./agent-routes.ts";
import type { App, Services } from "./context.ts";
import { intakeRoutes } from "./intake-routes.ts";
import { jobRoutes } from "./job-routes.ts";
import { BODY_LIMIT_MB, problem, sendProblem } from "./problems.ts";
import { rolloutRoutes } from "./rollout-routes.ts";
import { serviceRoutes } from "./service-routes.ts";

export async function createApp(
  services: Services,
  tokens: TokenConfig[],
  log: FastifyBaseLogger,
): Promise<App> {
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
  app.addContentTypeParser("application/json", { parseAs: "buffer" }, async (_: unknown, body: Buffer) =>
    parseJson(body),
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
  app.addHook("onRequest", guard(tokens));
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
  for (const routes of [rolloutRoutes, agentRoutes, intakeRoutes, jobRoutes, serviceRoutes])
    routes(app, services);
  return app;
}

function parseJson(body: Buffer): unknown {
  try {
    return body.length === 0 ? undefined : JSON.parse(new TextDecoder().decode(body));
  } catch (error) {
    throw new Refusal("invalid", `The body is not valid JSON: ${messageOf(error)}`);
  }
}

/** Runs before the body is read, so a caller with no right to it costs nothing. */
function guard(tokens: TokenConfig[]): (request: FastifyRequest) => Promise<void> {
  const identify = tokenDirectory(tokens);
  return async (request) => {
    const { host, origin, authorization } = request.headers;
    if (tokens.length === 0) requireLocal(host, origin);
    const { permission = "operate" } = request.routeOptions.config;
    if (permission === "public" || request.is404) return;

    request.principal =
      tokens.length === 0 ? LOCAL : identify(/^bearer +(\S+)$/i.exec(authorization ?? "")?.[1]);
    requirePermission(request.principal, permission);
    const { agent } = request.params as { agent?: string };
    if (agent !== undefined) requireAgent(request.principal, agent);
  };
}
