import { verify } from "@octokit/webhooks-methods";
import { z } from "zod";
import { isAutofixBranch } from "../../core/fix/attempt.ts";
import { httpUrl, line } from "../../core/parsing/fields.ts";
import { parseOrRefuse } from "../../core/parsing/issues.ts";
import { Refusal } from "../../core/refusal.ts";
import type { GithubConfig } from "./config.ts";

const sha = z.string().regex(/^[0-9a-f]{40,64}$/);

// A pull request that was closed without merging has a merge_commit_sha too: that of a trial merge.
const merged = z.object({ action: z.literal("closed"), pull_request: z.object({ merged: z.literal(true) }) });

export const mergeEvent = z
  .object({
    repository: z.object({ full_name: z.string() }),
    pull_request: z.object({
      number: z.int(),
      title: z
        .string()
        .transform((title) => title.slice(0, 500))
        .pipe(line(500))
        .optional(),
      html_url: httpUrl,
      user: z.object({ login: line(200) }).nullish(),
      labels: z.array(z.object({ name: z.string() })).default([]),
      base: z.object({ ref: z.string(), sha: sha.optional() }),
      merge_commit_sha: sha,
      merged_at: z.iso.datetime({ offset: true }),
    }),
  })
  .transform(({ repository, pull_request: pull }) => ({
    repository: repository.full_name,
    branch: pull.base.ref,
    baseCommit: pull.base.sha,
    number: pull.number,
    labels: pull.labels.map(({ name }) => name),
    mergedAt: Date.parse(pull.merged_at),
    source: {
      url: pull.html_url,
      commit: pull.merge_commit_sha,
      title: pull.title,
      author: pull.user?.login,
    },
  }));

export const pullRequestMerge = z.object({
  repository: z.string(),
  branch: z.string(),
  baseCommit: z.string().optional(),
  number: z.int(),
  labels: z.array(z.string()),
  mergedAt: z.number(),
  source: z.object({
    url: z.string(),
    commit: z.string(),
    title: z.string().optional(),
    author: z.string().optional(),
  }),
});

export type PullRequestMerge = z.output<typeof pullRequestMerge>;

export async function checkSignature(
  { webhookSecret }: GithubConfig,
  body: string,
  signature: unknown,
): Promise<void> {
  const isSigned =
    webhookSecret &&
    body &&
    typeof signature === "string" &&
    signature &&
    (await verify(webhookSecret, body, signature));
  if (!isSigned)
    throw new Refusal("unauthenticated", "X-Hub-Signature-256 does not match github.webhookSecret.");
}

/** The merge that a pull request's event tells of, if any. */
export function mergeIn(payload: unknown): PullRequestMerge | null {
  return merged.safeParse(payload).success ? parseOrRefuse(mergeEvent, payload) : null;
}

/** The agents whose branch it was merged into. */
export function agentsOfMerge({ agents }: GithubConfig, merge: PullRequestMerge): string[] {
  return agents
    .filter(({ configFile, branch }) => configFile && branch === merge.branch)
    .filter(({ repository }) => repository.toLowerCase() === merge.repository.toLowerCase())
    .map(({ name }) => name);
}

const branchEvent = z.object({
  repository: z.object({ full_name: z.string() }),
  pull_request: z.object({ head: z.object({ ref: z.string().max(300) }) }),
});

/** The agents whose autofix pull requests an event can concern: it is about one, or is a merge that may revert one. */
export function autofixToFollow(
  { agents }: GithubConfig,
  payload: unknown,
): { agent: string; branch: string | null }[] {
  const event = branchEvent.safeParse(payload).data;
  if (!event) return [];
  const { ref } = event.pull_request.head;
  const branch = isAutofixBranch(ref) ? ref : null;
  if (!branch && !merged.safeParse(payload).success) return [];
  return agents
    .filter(({ repository }) => repository.toLowerCase() === event.repository.full_name.toLowerCase())
    .map(({ name }) => ({ agent: name, branch }));
}
