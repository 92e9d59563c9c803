import { Refusal } from "../core/refusal.ts";
import { basicVariables, PROXY_VARIABLES, pickVariables, type Variables } from "../local/environment.ts";
import { findGithubRepository, type GithubRepository } from "../local/github-repository.ts";
import type { CheckoutFacts } from "./checkout.ts";
import { isAncestor, type PrivateGit, resolveCommit } from "./private-git.ts";

const NETWORK_VARIABLES = ["SSH_AUTH_SOCK", "GIT_SSH", "GIT_SSH_COMMAND", "GIT_SSL_CAINFO", "GIT_SSL_CAPATH"];

/** Where drafts go. */
export interface PushDestination {
  github: GithubRepository;
  remote: string;
  /** The branch that pull requests are for. */
  branch: string;
}

export async function findDestination({ root, remote, branch }: CheckoutFacts): Promise<PushDestination> {
  const github = await findGithubRepository(root);
  if (!remote) throw new Refusal("invalid", "This repository has no remote named origin to push to.");
  if (!branch) throw new Refusal("invalid", "Check out the branch that pull requests should be for.");
  return { github, remote, branch };
}

/** The token goes only to GitHub's own host, and in a variable, where `ps` does not show it. */
function variablesFor({ github, remote }: PushDestination): Variables {
  const variables = {
    ...basicVariables(),
    ...pickVariables(process.env, [...NETWORK_VARIABLES, ...PROXY_VARIABLES]),
    LC_ALL: "C",
  };
  const url = /^https?:/.test(remote) && URL.canParse(remote) ? new URL(remote) : null;
  const apiHost = new URL(github.apiUrl).hostname;
  if (!url || url.password || ![url.hostname, `api.${url.hostname}`].includes(apiHost)) return variables;
  const credentials = Buffer.from(`x-access-token:${github.token}`).toString("base64");
  return {
    ...variables,
    GIT_CONFIG_COUNT: "1",
    GIT_CONFIG_KEY_0: `http.${url.origin}/.extraHeader`,
    GIT_CONFIG_VALUE_0: `Authorization: Basic ${credentials}`,
  };
}

/** The commit that a branch is at on the remote, if it is there. */
export async function readRemoteBranch(
  repository: PrivateGit,
  destination: PushDestination,
  branch: string,
): Promise<string | null> {
  const ref = `refs/heads/${branch}`;
  const listed = await repository.run(["ls-remote", "--", destination.remote, ref], {
    env: variablesFor(destination),
  });
  const found = listed.split("\n").find((line) => line.endsWith(`\t${ref}`));
  return found?.split("\t")[0] ?? null;
}

/** A draft on any other commit would take unpushed commits with it, which no guardrail has seen. */
export async function isOnRemoteBranch(
  repository: PrivateGit,
  destination: PushDestination,
  commit: string,
): Promise<boolean> {
  const { remote, branch } = destination;
  const tip = await readRemoteBranch(repository, destination, branch);
  if (!tip) return false;
  if (!(await resolveCommit(repository, tip)))
    await repository.run(["fetch", "--quiet", "--no-tags", "--", remote, `refs/heads/${branch}`], {
      env: variablesFor(destination),
    });
  return isAncestor(repository, commit, tip);
}

export async function pushBranch(
  repository: PrivateGit,
  destination: PushDestination,
  commit: string,
  branch: string,
): Promise<void> {
  await repository.run(["push", "--quiet", "--", destination.remote, `${commit}:refs/heads/${branch}`], {
    env: variablesFor(destination),
  });
}
