import type { Policy } from "../../policy/policy.ts";
import { isAtWorstEnd } from "../../policy/scale.ts";
import type { Comparison } from "../compare.ts";
import { formatScore } from "../format.ts";
import { type CheckInput, type Hold, hasEnoughScores } from "./check.ts";

/** Holds when the baseline scores so badly that no canary could show a drop. */
export function checkScoresAtFloor(input: CheckInput): Hold | null {
  const message = hasEnoughScores(input) ? describeFloor(input.comparison, input.policy) : null;
  return message ? { code: "scores-at-floor", message } : null;
}

/** Null if a drop could show, or if the canary is clearly better. */
export function describeFloor({ baseline, test }: Comparison, { scale, gate }: Policy): string | null {
  if (!test || baseline.mean === null || !isAtWorstEnd(baseline.mean, gate.maxDrop, scale)) return null;
  const isClearlyBetter = test.drop < 0 && 1 - test.p < test.pClear;
  if (isClearlyBetter) return null;
  return (
    `No drop could show: the baseline averages ${formatScore(baseline.mean, gate.maxDrop)}, within ${gate.maxDrop} ` +
    `of the worst score. Check that the judge works, and that its scores run from ${scale.min} to ${scale.max} as the policy says.`
  );
}
