import { MINUTE } from "../../core/time/duration.ts";
import type { GithubApp } from "./config.ts";

/** GitHub's tokens last an hour. */
const TOKEN_USED_FOR_MS = 50 * MINUTE;
/** GitHub refuses a JWT that is from its future, and our clock may be ahead of its own. */
const BACKDATED_SECONDS = 60;

export type SendAs = <Answer>(
  token: string,
  route: string,
  parameters?: Record<string, unknown>,
) => Promise<Answer>;

type TokensByRepository = Map<string, { token: string; madeAt: number }>;

/** By the config's own object, so that a reload starts afresh. */
const tokensOfApps = new WeakMap<GithubApp, TokensByRepository>();

/** A token of the App's installation, for one repository only. */
export async function installationToken(
  app: GithubApp,
  repository: string,
  sendAs: SendAs,
  now: number,
): Promise<string> {
  const tokens: TokensByRepository = tokensOfApps.get(app) ?? new Map();
  tokensOfApps.set(app, tokens);
  const known = tokens.get(repository);
  if (known && now - known.madeAt < TOKEN_USED_FOR_MS) return known.token;

  const jwt = await appJwt(app);
  const { id } = await sendAs<{ id: number }>(jwt, `GET /repos/${repository}/installation`);
  const { token } = await sendAs<{ token: string }>(jwt, `POST /app/installations/${id}/access_tokens`, {
    repositories: [repository.split("/")[1]],
  });
  tokens.set(repository, { token, madeAt: now });
  return token;
}

/** Returns whether there was one. */
export function forgetToken(app: GithubApp, repository: string): boolean {
  return tokensOfApps.get(app)?.delete(repository) ?? false;
}

/** The library would also fetch the token, but its failures must be sorted as any other call's are. */
async function appJwt({ id, privateKey }: GithubApp): Promise<string> {
  const { createAppAuth } = await import("@octokit/auth-app");
  const pem = privateKey.export({ type: "pkcs8", format: "pem" }).toString();
  const auth = createAppAuth({ appId: id, privateKey: pem, timeDifference: -BACKDATED_SECONDS });
  const { token } = await auth({ type: "app" });
  return token;
}
