import { z } from "zod";
import { line } from "../parsing/fields.ts";
import { MINUTE } from "../time/duration.ts";
import { commitHash, type Investigation, SUMMARY_CHARACTERS } from "./investigation.ts";

export const MAX_ATTEMPTS = 3;
/** A run renews its claim while it works. One that has not for this long has died. */
export const CLAIM_MS = 5 * MINUTE;
export const MAX_PATCH_BYTES = 200_000;
const BRANCH_PREFIX = "scoregate/autofix-";

/**
 * `left` is left for a person, since the cause is not plain. `blocked` was stopped by a guardrail, or its agent
 * failed. `ready` has a draft that waits to be pushed. The last four are the states of its pull request.
 */
export const ATTEMPT_STATES = [
  "investigating",
  "investigated",
  "left",
  "blocked",
  "ready",
  "drafted",
  "merged",
  "closed",
  "reverted",
] as const;
export type AttemptState = (typeof ATTEMPT_STATES)[number];

/** What a ticket can be left for want of: two keys of autofix.yaml, and the rolled-back commit on the branch. */
export const PREREQUISITES = ["codingAgent", "checks", "commit"] as const;
export type Prerequisite = (typeof PREREQUISITES)[number];

export const TASKS = ["investigate", "fix"] as const;
export type AttemptTask = (typeof TASKS)[number];

/** A change that has passed every guardrail, with all that is needed to make the same commit again. */
export const draft = z.object({
  base: commitHash,
  change: z.discriminatedUnion("kind", [
    z.object({ kind: z.literal("revert"), commit: commitHash, earlierReverts: z.int().min(0) }),
    z.object({ kind: z.literal("patch"), patch: z.string().max(MAX_PATCH_BYTES) }),
  ]),
  title: line(250),
  /** The time of its commit, in seconds. */
  committedAt: z.int().min(0),
  /** What the coding agent said of its change. */
  summary: line(SUMMARY_CHARACTERS).nullable(),
  /** The checks that passed. */
  checks: z.array(line(1000)).max(50),
  /** The testbox's evidence, as Markdown. */
  proof: z.string().max(50_000).nullable(),
});

export type Draft = z.output<typeof draft>;

export interface PullRequest {
  number: number;
  url: string;
  /** Its newest commit that was found to change nothing protected. */
  checkedHead?: string;
  /** Once it is merged: into which branch, and the commits that a revert would name. */
  merge?: { branch: string; commits: string[] };
}

/** One try at a ticket: an investigation, and perhaps a fix. */
export interface Attempt {
  ticketId: string;
  agent: string;
  /** Counts from 1. */
  number: number;
  state: AttemptState;
  reason: string | null;
  /** If it was left for want of these, it is taken up again once a run has one. */
  lacks: Prerequisite[];
  /** The run that last worked on it. `until` is null once that has finished. */
  claim: { id: string; task: AttemptTask; until: number | null };
  /** The UUID of the ticket's comment, which is kept up to date. */
  commentId: string;
  investigation: Investigation | null;
  /** Kept only until its pull request has been opened. */
  draft: Draft | null;
  branch: string | null;
  /** The `protect` of the repository's autofix.yaml. */
  protect: string[];
  pullRequest: PullRequest | null;
  /** Each state that it has entered, oldest first. */
  events: { state: AttemptState; at: number }[];
}

export function withState(
  attempt: Attempt,
  state: AttemptState,
  reason: string | null,
  now: number,
): Attempt {
  const events = state === attempt.state ? attempt.events : [...attempt.events, { state, at: now }];
  return { ...attempt, state, reason, events };
}

export function enteredStateAt({ events }: Pick<Attempt, "events">): number {
  return events.at(-1)?.at ?? 0;
}

/** The attempt as it stands now. One whose run has died is over. */
export function withLapsedClaim(attempt: Attempt, now: number): Attempt {
  const { until } = attempt.claim;
  if (until === null || until > now) return attempt;
  const ended = withState(attempt, "blocked", "The run that was working on it stopped.", until);
  return { ...ended, claim: { ...attempt.claim, until: null } };
}

/**
 * A revert's branch is named for its commit, so that two tickets about one commit share a pull request. No name has
 * the ticket's, since Linear would then close the ticket on the merge, before triage has verified the fix.
 */
export function branchOf({ ticketId, number }: Attempt, { change }: Draft): string {
  if (change.kind === "patch")
    return `${BRANCH_PREFIX}${ticketId.replaceAll("-", "").slice(0, 12)}-${number}`;
  const branch = revertBranchOf(change.commit);
  return change.earlierReverts === 0 ? branch : `${branch}-${change.earlierReverts + 1}`;
}

export function revertBranchOf(commit: string): string {
  return `${BRANCH_PREFIX}revert-${commit.slice(0, 12)}`;
}

export function isAutofixBranch(branch: string): boolean {
  return branch.startsWith(BRANCH_PREFIX);
}
