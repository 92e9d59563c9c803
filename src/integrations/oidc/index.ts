import type { Integration } from "../integration.ts";
import type { OidcConfig } from "./config.ts";
import { identityProvider } from "./provider.ts";

/** The routes of sign-in are the API's own. This only checks the provider. */
export function oidcIntegration(config: OidcConfig | undefined): Integration {
  if (!config) return {};
  const success = `finds the provider ${config.issuer}, which does not refuse the client`;
  return { checks: [{ name: "oidc", success, attempt: identityProvider(config).tryClient }] };
}
