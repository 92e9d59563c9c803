import type { FastifyInstance, FastifyReply } from "fastify";
import type { EndpointReply, EndpointRequest, HttpEndpoint } from "../../integrations/endpoint.ts";
import type { App, Services } from "../context.ts";
import { describeError } from "../problems.ts";
import { senderLag } from "../sender-clock.ts";

/** Serves the endpoints that integrations bring, such as webhooks. */
export function integrationRoutes(app: App, services: Services): void {
  for (const endpoint of endpointsOf(services)) {
    app.register(async (scope) => addEndpoint(scope, endpoint, services));
  }
}

function endpointsOf({ settings }: Services): HttpEndpoint[] {
  return settings().endpoints;
}

function addEndpoint(scope: FastifyInstance, endpoint: HttpEndpoint, services: Services): void {
  const { path, summary, permission, contentTypes, responses, formatError } = endpoint;
  scope.removeAllContentTypeParsers();
  scope.addContentTypeParser(
    contentTypes ?? "*",
    { parseAs: "buffer" },
    async (_: unknown, body: Buffer) => body,
  );
  if (formatError) {
    scope.setErrorHandler((error: Error, request, reply) => {
      const [status, message] = describeError(error, request);
      send(reply, formatError(request.headers, status, message));
    });
  }

  const schema = { summary, response: responses, ...(permission === "signed" && { security: [] }) };
  scope.post<{ Body?: Buffer }>(path, { config: { permission }, schema }, async (request, reply) => {
    const received: EndpointRequest = {
      headers: request.headers,
      body: request.body ?? Buffer.alloc(0),
      senderLagMs: senderLag(request, services.clock),
      admit: (size) => request.admit(size),
      reaches: (agent) => request.principal.reaches?.(agent) ?? true,
      countRecords: services.metrics.countRecords,
    };
    // The routes are the same under every config, but a reload replaces what is behind them.
    const current = endpointsOf(services).find((one) => one.path === path) ?? endpoint;
    return send(reply, await current.handle(received, services));
  });
}

function send(reply: FastifyReply, { status, contentType, body }: EndpointReply): FastifyReply {
  if (contentType) reply.type(contentType);
  return reply.status(status).send(body);
}
