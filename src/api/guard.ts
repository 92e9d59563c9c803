import type { FastifyReply, FastifyRequest } from "fastify";
import { isLoopback } from "../core/parsing/fields.ts";
import { Refusal } from "../core/refusal.ts";
import type { Directory, Principal } from "./access.ts";
import { LOCAL, requireAgent, withPermission } from "./access.ts";
import type { Services } from "./context.ts";
import { SESSION_COOKIE, sessionPrincipal } from "./sessions.ts";

/** The dashboard sends this. A page elsewhere cannot, without a preflight that this server never grants. */
const PAGE_HEADER = "x-scoregate-page";

/** Runs before the body is read, so a caller with no right to it costs nothing. */
export function guard(
  services: Services,
): (request: FastifyRequest, reply: FastifyReply) => Promise<unknown> {
  return async (request, reply) => {
    const { permission = "operate", pageForPeople } = request.routeOptions.config;
    if (permission === "signed") return;
    const { directory } = services.settings();
    if (!directory) requireLocal(request);
    if (permission === "public" || request.is404) return;
    if (pageForPeople && request.headers.accept?.includes("text/html"))
      return reply.redirect(pageForPeople(request));

    request.principal = directory ? await identify(request, directory, services) : LOCAL;
    request.principal = withPermission(request.principal, permission);
    const { agent } = request.params as { agent?: string };
    if (agent !== undefined) requireAgent(request.principal, agent);
  };
}

function identify(
  request: FastifyRequest,
  directory: Directory,
  services: Services,
): Principal | Promise<Principal> {
  const { authorization = "", "x-api-key": apiKey } = request.headers;
  const bearer = /^bearer +(\S+)$/i.exec(authorization)?.[1] ?? apiKey?.toString();
  const cookie = request.cookies[SESSION_COOKIE];
  if (bearer || !cookie) return directory.byToken(bearer);
  if (request.method !== "GET" && request.method !== "HEAD") requireOwnPage(request);
  return sessionPrincipal(services, directory, cookie);
}

/** A browser sends the cookie with requests that other sites cause, too. */
export function requireOwnPage({ headers }: FastifyRequest): void {
  if (!headers[PAGE_HEADER] || (headers["sec-fetch-site"] ?? "same-origin") !== "same-origin") {
    throw new Refusal(
      "forbidden",
      "A session is only for Scoregate's own page. Other callers send a bearer token.",
    );
  }
}

/** Without tokens, a web page could reach the server through the user's own browser, or by rebinding a name. */
function requireLocal({ headers: { host = "", origin } }: FastifyRequest): void {
  if (!isLoopback(host.replace(/:\d+$/, "")) || (origin !== undefined && origin !== `http://${host}`)) {
    throw new Refusal("forbidden", "This server has no tokens, so it refuses a foreign Host or Origin.");
  }
}
