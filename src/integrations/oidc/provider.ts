import type { Configuration, ServerMetadata } from "openid-client";
import { messageOf } from "../../core/refusal.ts";
import type { OidcConfig } from "./config.ts";
import { type Claims, claimAt, GOOGLE_ISSUER, groupsInAccessToken } from "./person.ts";

const TIMEOUT_SECONDS = 10;

/** What the browser must bring back, for the provider's answer to be taken as the answer to its own request. */
export interface SignInChecks {
  state: string;
  nonce: string;
  verifier: string;
}

/** An OpenID Connect provider, used by the authorization code flow with PKCE. */
export interface IdentityProvider {
  /** With `asksForAccount`, the provider does not go on with the account that the browser is signed in to. */
  begin(redirectUri: string, asksForAccount: boolean): Promise<{ url: string; checks: SignInChecks }>;
  finish(callbackUrl: URL, checks: SignInChecks): Promise<Claims>;
  /** Throws if the provider cannot be found, or refuses the client. */
  tryClient(): Promise<void>;
}

export function identityProvider(config: OidcConfig): IdentityProvider {
  const isInsecure = config.issuer.startsWith("http:");

  // Discovery runs at each sign-in, so the server starts without the provider, and nothing that it cached goes stale.
  const discover = async (): Promise<Configuration> => {
    const { discovery, allowInsecureRequests } = await import("openid-client");
    const options = { execute: isInsecure ? [allowInsecureRequests] : [], timeout: TIMEOUT_SECONDS };
    return discovery(new URL(config.issuer), config.clientId, undefined, undefined, options);
  };

  /** A provider lists the ways that any of its clients may authenticate, and may hold this one to one of them. */
  const asClient = async <Answer>(request: (provider: Configuration) => Promise<Answer>): Promise<Answer> => {
    const client = await import("openid-client");
    const metadata = (await discover()).serverMetadata();
    const ways = {
      client_secret_post: client.ClientSecretPost,
      client_secret_basic: client.ClientSecretBasic,
    };
    const offered = metadata.token_endpoint_auth_methods_supported ?? Object.keys(ways);
    let refusal: unknown = new Error(`the provider takes no client secret, but only ${offered.join(", ")}`);
    for (const [name, authenticate] of Object.entries(ways)) {
      if (!offered.includes(name)) continue;
      const provider = new client.Configuration(
        metadata,
        config.clientId,
        {},
        authenticate(config.clientSecret),
      );
      provider.timeout = TIMEOUT_SECONDS;
      if (isInsecure) client.allowInsecureRequests(provider);
      try {
        return await request(provider);
      } catch (error) {
        const mayBeWrongWay = error instanceof client.ResponseBodyError && error.error === "invalid_request";
        if (!isClientRefused(error) && !mayBeWrongWay) throw error;
        if (!isClientRefused(refusal)) refusal = error;
      }
    }
    throw refusal;
  };

  return {
    async begin(
      redirectUri: string,
      asksForAccount: boolean,
    ): Promise<{ url: string; checks: SignInChecks }> {
      const client = await import("openid-client");
      const checks = {
        state: client.randomState(),
        nonce: client.randomNonce(),
        verifier: client.randomPKCECodeVerifier(),
      };
      const provider = await discover();
      const url = client.buildAuthorizationUrl(provider, {
        redirect_uri: redirectUri,
        scope: [...new Set(["openid", ...config.scopes])].join(" "),
        state: checks.state,
        nonce: checks.nonce,
        code_challenge: await client.calculatePKCECodeChallenge(checks.verifier),
        code_challenge_method: "S256",
        ...(asksForAccount && { prompt: accountPrompt(provider.serverMetadata()) }),
      });
      return { url: url.href, checks };
    },

    async finish(callbackUrl: URL, { state, nonce, verifier }: SignInChecks): Promise<Claims> {
      const client = await import("openid-client");
      const expected = { expectedState: state, expectedNonce: nonce, pkceCodeVerifier: verifier };
      const { provider, tokens } = await asClient(async (provider) => ({
        provider,
        tokens: await client.authorizationCodeGrant(provider, callbackUrl, expected),
      }));
      const idToken = tokens.claims();
      if (!idToken) throw new Error("the provider sent no ID token");
      // Some providers put a person's claims in the ID token, and others only in UserInfo.
      const isComplete = claimAt(idToken, config.groupsClaim) !== undefined && "email" in idToken;
      const hasUserInfo = provider.serverMetadata().userinfo_endpoint !== undefined;
      const userInfo =
        isComplete || !hasUserInfo
          ? {}
          : await client.fetchUserInfo(provider, tokens.access_token, idToken.sub);
      const claims = { ...userInfo, ...idToken };
      const groups =
        claimAt(claims, config.groupsClaim) ?? groupsInAccessToken(tokens.access_token, claims, config);
      return { ...claims, [config.groupsClaim]: groups };
    },

    async tryClient(): Promise<void> {
      const client = await import("openid-client");
      // The client is authenticated before the code is looked at, so a made-up code tries the secret.
      const madeUp = {
        code: client.randomState(),
        code_verifier: client.randomPKCECodeVerifier(),
        redirect_uri: "http://localhost/",
      };
      await asClient((provider) => client.genericGrantRequest(provider, "authorization_code", madeUp)).catch(
        (error: unknown) => {
          const isCodeRefused = error instanceof client.ResponseBodyError && !isClientRefused(error);
          if (!isCodeRefused) throw new Error(describeProviderError(error));
        },
      );
    },
  };
}

function isClientRefused(thrown: unknown): boolean {
  const { status, error } = thrown as { status?: number; error?: string };
  return status === 401 || error === "invalid_client" || error === "unauthorized_client";
}

/** Every provider must know `login`. Google does not, and does not list its own. */
function accountPrompt({ issuer, prompt_values_supported: prompts }: ServerMetadata): string {
  const canSelect =
    issuer === GOOGLE_ISSUER || (Array.isArray(prompts) && prompts.includes("select_account"));
  return canSelect ? "select_account" : "login";
}

/** The library's message, with the provider's own code, such as `invalid_client`, or the network's. */
export function describeProviderError(thrown: unknown): string {
  const { error, cause } = thrown as { error?: string; cause?: { code?: string } };
  const code = error ?? cause?.code;
  const what = isClientRefused(thrown)
    ? "the provider refuses the clientId or the clientSecret"
    : messageOf(thrown);
  return typeof code === "string" ? `${what} (${code.slice(0, 100)})` : what;
}
