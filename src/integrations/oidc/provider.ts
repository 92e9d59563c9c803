import type { Configuration } from "openid-client";
import { line } from "../../core/parsing/fields.ts";
import { messageOf } from "../../core/refusal.ts";
import type { OidcConfig } from "./config.ts";

const TIMEOUT_SECONDS = 10;

/** What the browser must bring back, for the provider's answer to be taken as the answer to its own request. */
export interface SignInChecks {
  state: string;
  nonce: string;
  verifier: string;
}

export interface Person {
  issuer: string;
  name: string;
  groups: string[];
}

/** An OpenID Connect provider, used by the authorization code flow with PKCE. */
export interface IdentityProvider {
  begin(redirectUri: string): Promise<{ url: string; checks: SignInChecks }>;
  finish(callbackUrl: URL, checks: SignInChecks): Promise<Person>;
}

export function identityProvider(config: OidcConfig): IdentityProvider {
  // Discovery runs at each sign-in, so the server starts without the provider, and nothing that it cached goes stale.
  const discover = async (): Promise<Configuration> => {
    const { discovery, allowInsecureRequests } = await import("openid-client");
    const execute = config.issuer.startsWith("http:") ? [allowInsecureRequests] : [];
    const options = { execute, timeout: TIMEOUT_SECONDS };
    return discovery(new URL(config.issuer), config.clientId, config.clientSecret, undefined, options);
  };

  return {
    async begin(redirectUri: string): Promise<{ url: string; checks: SignInChecks }> {
      const client = await import("openid-client");
      const checks = {
        state: client.randomState(),
        nonce: client.randomNonce(),
        verifier: client.randomPKCECodeVerifier(),
      };
      const url = client.buildAuthorizationUrl(await discover(), {
        redirect_uri: redirectUri,
        scope: [...new Set(["openid", ...config.scopes])].join(" "),
        state: checks.state,
        nonce: checks.nonce,
        code_challenge: await client.calculatePKCECodeChallenge(checks.verifier),
        code_challenge_method: "S256",
      });
      return { url: url.href, checks };
    },

    async finish(callbackUrl: URL, { state, nonce, verifier }: SignInChecks): Promise<Person> {
      const client = await import("openid-client");
      const provider = await discover();
      const expected = { expectedState: state, expectedNonce: nonce, pkceCodeVerifier: verifier };
      const tokens = await client.authorizationCodeGrant(provider, callbackUrl, expected);
      const idToken = tokens.claims();
      if (!idToken) throw new Error("the provider sent no ID token");
      // Some providers put a person's claims in the ID token, and others only in UserInfo.
      const isComplete = config.groupsClaim in idToken && "email" in idToken;
      const hasUserInfo = provider.serverMetadata().userinfo_endpoint !== undefined;
      const userInfo =
        isComplete || !hasUserInfo
          ? {}
          : await client.fetchUserInfo(provider, tokens.access_token, idToken.sub);
      return personOf({ ...userInfo, ...idToken }, config);
    },
  };
}

/** People can often choose their own display name, so the name on their decisions also has their address or id. */
export function personOf(claims: Record<string, unknown>, { issuer, groupsClaim }: OidcConfig): Person {
  const text = (claim: string): string | undefined => line(200).safeParse(claims[claim]).data || undefined;
  // Some providers send the claim as text, and some that only have verified addresses leave it out.
  const isVerified = String(claims.email_verified ?? true).toLowerCase() === "true";
  const email = isVerified ? text("email") : undefined;
  const displayName = text("name") ?? text("preferred_username");
  const name = displayName || !email ? `${displayName ?? "User"} (${email ?? text("sub")})` : email;
  const groups = [claims[groupsClaim]].flat().filter((group) => typeof group === "string");
  return { issuer, name, groups };
}

/** The library's message, with the provider's own code, such as `invalid_client`, or the network's. */
export function describeProviderError(thrown: unknown): string {
  const { error, cause } = thrown as { error?: string; cause?: { code?: string } };
  const code = error ?? cause?.code;
  return typeof code === "string" ? `${messageOf(thrown)} (${code.slice(0, 100)})` : messageOf(thrown);
}
