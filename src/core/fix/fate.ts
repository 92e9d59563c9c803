import { type Attempt, type PullRequest, withState } from "./attempt.ts";

/** What has become of a pull request on GitHub. */
export interface Fate {
  state: "drafted" | "merged" | "closed" | "reverted";
  pullRequest: PullRequest;
  /** Set when it is Scoregate that closes it. */
  protectedChange: string | null;
}

export function withFate(attempt: Attempt, fate: Fate, now: number): Attempt {
  if (attempt.state === "reverted") return attempt;
  // The digest and the move to review go by the events, so a state that nobody saw is still entered.
  let next: Attempt = { ...attempt, draft: null, pullRequest: fate.pullRequest };
  if (!attempt.pullRequest) next = withState(next, "drafted", null, now);
  if (fate.state === "reverted") next = withState(next, "merged", null, now);
  if (fate.state !== "closed") return withState(next, fate.state, null, now);

  if (fate.protectedChange)
    return withState(next, "closed", `Scoregate closed it. ${fate.protectedChange}`, now);
  return next.state === "closed" ? next : withState(next, "closed", "A person closed it.", now);
}

/** Whether a commit's message says, as git or GitHub words it, that it undoes a pull request. */
export function isRevertOf(
  message: string,
  pull: { repository: string; number: number; commits: string[] },
): boolean {
  const reverted = [...message.matchAll(/This reverts commit ([0-9a-f]{7,64})/g)];
  if (reverted.some(([, hash]) => pull.commits.some((commit) => commit.startsWith(String(hash)))))
    return true;
  const named = [...message.matchAll(/^Reverts (\S+)#(\d+)/gm)];
  return named.some(
    ([, repository, number]) =>
      repository?.toLowerCase() === pull.repository.toLowerCase() && Number(number) === pull.number,
  );
}
