import type { Rollout } from "../../decide/rollout/rollout.ts";
import { type Attempt, enteredStateAt } from "../../fix/attempt.ts";
import { commitOfCanary } from "../../fix/ticket-evidence.ts";
import type { Tracked } from "./finding.ts";
import type { Releases } from "./variants.ts";

const BY_HAND = "If it was fixed in another way, close this ticket by hand.";

/**
 * Why the fix that autofix drafted for a ticket has not shipped, if it has not. A ticket can be in review before
 * then, since a team's Linear may move it there when a review of the pull request is asked for.
 */
export function whyNotShipped(
  { tracking }: Tracked,
  attempt: Attempt | undefined,
  { rollouts }: Releases,
): string | null {
  const reopenedAt = tracking.events.findLast(({ kind }) => kind === "reopened")?.at ?? 0;
  if (!attempt?.pullRequest || enteredStateAt(attempt) < reopenedAt) return null;
  const { state, pullRequest } = attempt;
  const pull = `Pull request ${pullRequest.number}`;
  // A server that does not follow the repository never hears of the merge. A promotion is its only sign of one.
  const isKnownOpen = state === "drafted" && pullRequest.checkedHead !== undefined;
  if (!isKnownOpen && rollouts.some((rollout) => mayHaveShipped(rollout, attempt))) return null;
  if (state === "drafted") return `${pull} is not known to be merged. ${BY_HAND}`;
  // Nothing here can tell when such an agent is released.
  if (rollouts.length === 0) return null;
  return `${pull} was ${state}, and no rollout that began since has been promoted. ${BY_HAND}`;
}

/** A merge's own rollout can begin before the attempt hears of the merge. */
function mayHaveShipped(rollout: Rollout, attempt: Attempt): boolean {
  if (rollout.phase !== "promoted") return false;
  const commit = commitOfCanary(rollout);
  const merged = attempt.state === "merged" ? (attempt.pullRequest?.merge?.commits ?? []) : [];
  if (commit && merged.some((one) => one.startsWith(commit))) return true;
  return Number(rollout.startedAt) > enteredStateAt(attempt);
}
