import { httpUrl } from "../core/parsing/fields.ts";
import { Refusal } from "../core/refusal.ts";
import { SECOND } from "../core/time/duration.ts";
import { JobFailure } from "../engine/jobs/outcome.ts";
import { connectGithub, type GithubCall } from "../integrations/github/api.ts";
import { askGit } from "./git.ts";

const TIMEOUT_MS = 30 * SECOND;

export interface GithubRepository {
  /** As owner/name. */
  name: string;
  token: string;
  apiUrl: string;
  call: GithubCall;
}

/** A checkout's repository on GitHub, by the variables that GitHub Actions sets, or else by its `origin`. */
export async function findGithubRepository(checkout: string): Promise<GithubRepository> {
  const { GITHUB_TOKEN, GH_TOKEN, GITHUB_REPOSITORY, GITHUB_API_URL } = process.env;
  const token = (GITHUB_TOKEN || GH_TOKEN)?.trim();
  if (!token) throw new Refusal("invalid", "Set GITHUB_TOKEN to a token that can write pull requests.");
  const origin = await askGit(checkout, ["remote", "get-url", "origin"]);
  const name = GITHUB_REPOSITORY || /github\.com[:/](.+?)(\.git)?\/?$/.exec(origin ?? "")?.[1];
  if (!name || !/^[\w.-]+\/[\w.-]+$/.test(name))
    throw new Refusal("invalid", "The origin is not on github.com. Set GITHUB_REPOSITORY to owner/name.");
  const apiUrl = httpUrl.safeParse(GITHUB_API_URL || "https://api.github.com").data;
  if (!apiUrl) throw new Refusal("invalid", "GITHUB_API_URL must be an HTTP(S) URL.");

  const call: GithubCall = (route, parameters) =>
    connectGithub({ apiUrl, token }, name, AbortSignal.timeout(TIMEOUT_MS), Date.now)(route, parameters);
  return { name, token, apiUrl, call };
}

/** Turns a failure of GitHub into a message for the user. */
export function refuseGithubFailure(error: unknown): never {
  throw error instanceof JobFailure ? new Refusal("busy", `${error.message}.`) : error;
}
