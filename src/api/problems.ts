import { STATUS_CODES } from "node:http";
import type { FastifyReply, FastifyRequest } from "fastify";
import { z } from "zod";
import { Refusal, type RefusalKind } from "../core/refusal.ts";
import { DatabaseError } from "../store/database/guarded-dialect.ts";

export const BODY_LIMIT_MB = 4;

export const problem = z
  .object({ type: z.string(), title: z.string(), status: z.int(), detail: z.string() })
  .describe("An RFC 9457 problem document.");

const STATUS: Record<RefusalKind, number> = {
  invalid: 400,
  unauthenticated: 401,
  forbidden: 403,
  "not-found": 404,
  conflict: 409,
  "too-large": 413,
  busy: 503,
};

function describe(error: Error & { statusCode?: number }): [status: number, detail: string] {
  if (error instanceof Refusal) return [STATUS[error.kind], error.message];
  if (error instanceof DatabaseError)
    return [503, "The database is unavailable, so nothing is acknowledged. Try again."];
  const status = error.statusCode ?? 500;
  if (status === 413) return [status, `The body is over the limit of ${BODY_LIMIT_MB} MB.`];
  if (status === 415)
    return [status, "Send the body as JSON, with the header Content-Type: application/json."];
  return status < 500 ? [status, error.message] : [500, "Something went wrong. The server's log says what."];
}

/** What to tell the caller. A fault of the server's own is logged too. */
export function describeError(error: Error, request: FastifyRequest): [status: number, detail: string] {
  const described = describe(error);
  if (described[0] >= 500)
    request.log.error({ err: error, route: request.routeOptions.url }, "a request failed");
  return described;
}

export function sendProblem(error: Error, request: FastifyRequest, reply: FastifyReply): void {
  const [status, detail] = describeError(error, request);
  if (status === 503) reply.header("retry-after", "1");
  if (status === 401) reply.header("www-authenticate", "Bearer");
  reply
    .status(status)
    .type("application/problem+json")
    .send({ type: "about:blank", title: STATUS_CODES[status], status, detail });
}
