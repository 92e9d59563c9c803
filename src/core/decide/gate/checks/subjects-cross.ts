import { formatShare } from "../format.ts";
import { type CheckInput, type Hold, hasEnoughScores } from "./check.ts";

/** Of the subjects in the arm that has fewer. */
const TOLERATED_SHARE = 0.1;

/** Holds when many subjects meet both variants. A bad reply can spoil the next turn, so that hides a drop. */
export function checkSubjectsCross(input: CheckInput): Hold | null {
  if (input.policy.routing !== "sticky" || input.window.kind === "shadow" || !hasEnoughScores(input))
    return null;
  const { reach } = input.window.totals;
  const crossed = { count: reach.both, of: Math.min(reach.baseline, reach.canary) };
  if (crossed.count <= TOLERATED_SHARE * crossed.of) return null;
  return {
    code: "subjects-cross",
    message:
      `Subjects cross between the arms: ${crossed.count} met both variants, which is ${formatShare(crossed)} ` +
      "of the smaller arm's and can hide a drop. Keep each on one variant, by assigning with the client or, on Kubernetes, " +
      "with route.subjectHeader, stickyCookie or stickyHeader. If replies do not depend on earlier ones, retry under a policy with routing: per-request.",
  };
}
