import { z } from "zod";
import { section } from "../../core/parsing/issues.ts";
import { agentNames } from "../../store/agents.ts";
import type { Principal } from "../access.ts";
import { isOperatorOf, LOCAL, requirePermission } from "../access.ts";
import type { App, Services } from "../context.ts";
import { requireOwnPage } from "../guard.ts";
import { closeSession, openSession, REFUSAL_COOKIE, SESSION_COOKIE } from "../sessions.ts";
import type { SessionView } from "../views/schemas.ts";
import { sessionView, signInMethodsView } from "../views/schemas.ts";

export function sessionRoutes(app: App, services: Services): void {
  const { settings, store } = services;
  const operatedAgents = async (principal: Principal): Promise<string[] | null> => {
    if (principal.role !== "operator") return [];
    if (!principal.reaches && !principal.operates) return null;
    return (await store.read(agentNames)).filter((agent) => isOperatorOf(principal, agent));
  };
  const view = async (principal: Principal): Promise<SessionView> => ({
    name: principal.name,
    role: principal.role,
    operates: await operatedAgents(principal),
    canSignOut: settings().directory !== null,
  });
  const response = { 200: sessionView };
  const config = { permission: "public" } as const;

  app.get(
    "/v1/session",
    { config: { permission: "view" }, schema: { summary: "Who the caller is.", response } },
    ({ principal }) => view(principal),
  );

  app.get(
    "/v1/session/methods",
    {
      config,
      schema: { summary: "The ways to sign in.", security: [], response: { 200: signInMethodsView } },
    },
    ({ cookies }) => {
      const { directory, oidc } = settings();
      return {
        token: directory?.hasTokens ?? false,
        provider: oidc ? new URL(oidc.issuer).host : null,
        refusal: cookies[REFUSAL_COOKIE],
      };
    },
  );

  app.post(
    "/v1/session",
    {
      config,
      schema: {
        summary: "Sign the dashboard in with a token.",
        security: [],
        body: section({ token: z.string().trim().max(1000) }),
        response,
      },
    },
    async (request, reply) => {
      requireOwnPage(request);
      const { directory } = settings();
      if (!directory) return view(LOCAL);
      const { token } = request.body;
      const principal = directory.byToken(token);
      request.principal = principal;
      requirePermission(principal, "view");
      // A proxy in front ends TLS, so only the browser knows the scheme.
      const isSecure = request.headers.origin?.startsWith("https:") ?? false;
      await openSession(services, reply, { principal, credential: { token }, isSecure });
      return view(principal);
    },
  );

  app.delete(
    "/v1/session",
    { config, schema: { summary: "Sign out.", security: [] } },
    async (request, reply) => {
      requireOwnPage(request);
      await closeSession(services, reply, request.cookies[SESSION_COOKIE]);
      return {};
    },
  );
}
