import type { FastifyReply } from "fastify";
import { z } from "zod";
import { Refusal } from "../../core/refusal.ts";
import type { IdentityProvider } from "../../integrations/oidc/provider.ts";
import { describeProviderError, identityProvider } from "../../integrations/oidc/provider.ts";
import type { App, Services } from "../context.ts";
import { COOKIE_OPTIONS, openSession } from "../sessions.ts";

const CALLBACK_PATH = "/v1/session/oidc/callback";

/** Holds one attempt's checks, and the page that it began on, while the person is at the provider. */
const ATTEMPT_COOKIE = "scoregate_sign_in";
const ATTEMPT_SECONDS = 600;

/** The page words these itself, so that a link cannot make it say anything else. */
export type SignInFailure = "unavailable" | "failed" | "no-role";

export function oidcRoutes(app: App, services: Services): void {
  const { settings, publicUrl, log, audit } = services;
  const config = { permission: "public" } as const;
  const isSecure = (): boolean => publicUrl().startsWith("https:");
  const provider = (): IdentityProvider => {
    const { oidc } = settings();
    if (!oidc) throw new Refusal("not-found", "The server's config has no oidc section.");
    return identityProvider(oidc);
  };
  const sendToPage = (reply: FastifyReply, page: string, failure?: SignInFailure): FastifyReply => {
    const url = new URL(`${publicUrl()}/${failure ? `?signIn=${failure}` : ""}`);
    url.hash = page;
    return reply.redirect(url.href);
  };
  const logFailure = (error: unknown): null => {
    log.warn({ cause: describeProviderError(error) }, "a sign-in through OpenID Connect failed");
    return null;
  };

  app.get(
    "/v1/session/oidc",
    {
      config,
      schema: {
        summary: "Send a browser to the OpenID Connect provider.",
        security: [],
        querystring: z.object({
          page: z.string().max(1000).default("/").describe("The dashboard's page to return to."),
        }),
      },
    },
    async ({ query: { page } }, reply) => {
      const begun = await provider()
        .begin(publicUrl() + CALLBACK_PATH)
        .catch(logFailure);
      if (!begun) return sendToPage(reply, page, "unavailable");
      const attempt = new URLSearchParams({ ...begun.checks, page }).toString();
      reply.setCookie(ATTEMPT_COOKIE, attempt, {
        ...COOKIE_OPTIONS,
        secure: isSecure(),
        maxAge: ATTEMPT_SECONDS,
      });
      return reply.redirect(begun.url);
    },
  );

  app.get(
    CALLBACK_PATH,
    { config, schema: { summary: "Where the provider sends the browser back.", security: [] } },
    async (request, reply) => {
      const {
        state,
        nonce,
        verifier,
        page = "/",
      } = Object.fromEntries(new URLSearchParams(request.cookies[ATTEMPT_COOKIE]));
      reply.clearCookie(ATTEMPT_COOKIE, COOKIE_OPTIONS);
      if (!state || !nonce || !verifier) return sendToPage(reply, page, "failed");
      // Behind a proxy the request's own address is not the one that the provider was given.
      const person = await provider()
        .finish(new URL(publicUrl() + request.url), { state, nonce, verifier })
        .catch(logFailure);
      if (!person) return sendToPage(reply, page, "failed");

      const principal = settings().directory?.byGroups(person);
      if (!principal) {
        const detail = `None of their ${person.groups.length} groups has a role in oidc.roles.`;
        await audit.recordOnce({ actor: person.name, action: "refused", agent: null, detail });
        return sendToPage(reply, page, "no-role");
      }
      await openSession(services, reply, { principal, credential: { person }, isSecure: isSecure() });
      return sendToPage(reply, page);
    },
  );
}
