import type { FastifyReply } from "fastify";
import { z } from "zod";
import { Refusal } from "../../core/refusal.ts";
import type { OidcConfig } from "../../integrations/oidc/config.ts";
import { type Claims, personOf, whyNoRole } from "../../integrations/oidc/person.ts";
import { describeProviderError, identityProvider } from "../../integrations/oidc/provider.ts";
import type { App, Services } from "../context.ts";
import { COOKIE_OPTIONS, openSession, REFUSAL_COOKIE } from "../sessions.ts";

const CALLBACK_PATH = "/v1/session/oidc/callback";
/** Followed by the attempt's state, so that each tab has its own. */
const ATTEMPT_COOKIE = "scoregate_sign_in_";
const ATTEMPT_SECONDS = 600;
/** More would make a request's headers too large. */
const ATTEMPTS_AT_ONCE = 5;

/** The page words these itself, so that a link cannot make it say anything else. */
export type SignInFailure = "unavailable" | "failed" | "expired" | "no-role";

export function oidcRoutes(app: App, services: Services): void {
  const { settings, publicUrl, log, audit } = services;
  const config = { permission: "public" } as const;
  const isSecure = (): boolean => publicUrl().startsWith("https:");
  const setShortCookie = (reply: FastifyReply, name: string, value: string): FastifyReply =>
    reply.setCookie(name, value, { ...COOKIE_OPTIONS, secure: isSecure(), maxAge: ATTEMPT_SECONDS });
  const oidcConfig = (): OidcConfig => {
    const { oidc } = settings();
    if (!oidc) throw new Refusal("not-found", "The server's config has no oidc section.");
    return oidc;
  };
  const sendToPage = (reply: FastifyReply, page: string, failure?: SignInFailure): FastifyReply => {
    const url = new URL(`${publicUrl()}/${failure ? `?signIn=${failure}` : ""}`);
    url.hash = page;
    return reply.redirect(url.href);
  };
  const fail = (reply: FastifyReply, page: string, failure: SignInFailure, cause: string): FastifyReply => {
    log.warn({ cause }, "a sign-in through OpenID Connect failed");
    return sendToPage(reply, page, failure);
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
          chooseAccount: z
            .stringbool()
            .default(false)
            .describe("Have the provider ask which account to use."),
        }),
      },
    },
    async ({ query: { page, chooseAccount }, cookies }, reply) => {
      const provider = identityProvider(oidcConfig());
      try {
        const { url, checks } = await provider.begin(publicUrl() + CALLBACK_PATH, chooseAccount);
        const earlier = Object.keys(cookies).filter((name) => name.startsWith(ATTEMPT_COOKIE));
        for (const name of earlier.slice(0, 1 - ATTEMPTS_AT_ONCE)) reply.clearCookie(name, COOKIE_OPTIONS);
        setShortCookie(
          reply,
          ATTEMPT_COOKIE + checks.state,
          new URLSearchParams({ ...checks, page }).toString(),
        );
        return reply.redirect(url);
      } catch (error) {
        return fail(reply, page, "unavailable", describeProviderError(error));
      }
    },
  );

  app.get(
    CALLBACK_PATH,
    { config, schema: { summary: "Where the provider sends the browser back.", security: [] } },
    async (request, reply) => {
      const oidc = oidcConfig();
      // Behind a proxy the request's own address is not the one that the provider was given.
      const callbackUrl = new URL(publicUrl() + request.url);
      const cookie = ATTEMPT_COOKIE + callbackUrl.searchParams.get("state");
      const {
        state,
        nonce,
        verifier,
        page = "",
      } = Object.fromEntries(new URLSearchParams(request.cookies[cookie]));
      if (!state || !nonce || !verifier) {
        const cause = `the browser has no cookie of this attempt: it is over ten minutes old, or did not begin at ${publicUrl()}`;
        return fail(reply, page, "expired", cause);
      }
      reply.clearCookie(cookie, COOKIE_OPTIONS);

      let claims: Claims;
      try {
        claims = await identityProvider(oidc).finish(callbackUrl, { state, nonce, verifier });
      } catch (error) {
        return fail(reply, page, "failed", describeProviderError(error));
      }
      const person = personOf(claims, oidc);
      const principal = settings().directory?.byPerson(person);
      if (!principal) {
        const detail = whyNoRole(claims, oidc);
        await audit.recordOnce({ actor: person.name, action: "refused", agent: null, detail });
        setShortCookie(reply, REFUSAL_COOKIE, `You signed in as ${person.name}. ${detail}`);
        return fail(reply, page, "no-role", detail);
      }
      await openSession(services, reply, { principal, credential: { person }, isSecure: isSecure() });
      return sendToPage(reply, page);
    },
  );
}
