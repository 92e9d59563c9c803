import { directionOf, fromFraction } from "../../policy/scale.ts";
import { type ByArm, byArm } from "../../split/split.ts";
import { type Comparison, isClearAmongFew, readRule, withDrop } from "../compare.ts";
import { clearAbortAlpha } from "../earlier-steps.ts";
import type { Abort, CheckInput, Hold } from "./check.ts";
import { SCORES_LOST } from "./scores-lost.ts";

/** Aborts when the drop is clear even if every lost score had favoured the canary. */
export function checkScoreDrop(input: CheckInput, holds: Hold[]): Abort | null {
  const bestCase = bestCaseForCanary(input, holds);
  return isClear(bestCase, input) ? { kind: "abort", code: "score-drop", closing: "clear", holds } : null;
}

function isClear(comparison: Comparison, { window, guardrails, policy }: CheckInput): boolean {
  const { test } = comparison;
  if (!test) return false;
  const rule = readRule(comparison, policy);
  if (rule === null)
    return isClearAmongFew(
      test,
      window.totals,
      window.sampling,
      policy,
      clearAbortAlpha(window.earlier, policy),
    );
  // A guardrail on the same scores that is about to abort confirms the rule, which is the plainer reason.
  const isConfirmed = guardrails.some(
    ({ kind, state, guardrail }) => kind === "score" && state === "tripped" && guardrail?.action === "abort",
  );
  return rule === "abort" && (test.p < test.pClear || isConfirmed);
}

/** Whether the rule says abort even if every lost score had gone the canary's way. */
export function isDropUnexplained(input: CheckInput, holds: Hold[]): boolean {
  return readRule(bestCaseForCanary(input, holds), input.policy) === "abort";
}

/**
 * The comparison as it would be if every score that the holds call lost had gone the canary's way.
 * A drop that is still there is not the flaw's doing.
 */
function bestCaseForCanary({ comparison, window, losses, policy }: CheckInput, holds: Hold[]): Comparison {
  const { totals } = window;
  const { scale } = policy;
  const direction = directionOf(scale);
  const best = fromFraction(1, scale);
  const favourable = { baseline: fromFraction(0, scale), canary: best };
  const lossesOfAll = losses.filter(({ judges }) => !judges);
  const hasRefusals = holds.some(({ code }) => code === SCORES_LOST);

  const means = byArm((arm) => {
    const mean = comparison[arm].mean ?? 0;
    const { scores, refused, aboveScale } = totals.arms[arm];
    // The holds can be about the same replies, so only the largest loss counts.
    const missing = Math.max(0, ...lossesOfAll.map(({ missingShare }) => missingShare?.[arm] ?? 0));
    const withMissing = mean + missing * (favourable[arm] - mean);
    if (!hasRefusals || refused === 0) return withMissing;

    // A score past the best end is known to be good: at best what it says, and at worst that end.
    const aboveSum = arm === "canary" ? aboveScale.sum : aboveScale.count * best;
    const unknownSum = (refused - aboveScale.count) * favourable[arm];
    const withRefused = (scores * mean + aboveSum + unknownSum) / (scores + refused);
    const isOnlyRefusals = missing <= refused / (scores + refused);
    if (isOnlyRefusals) return withRefused;
    const isHigherFavourable = (arm === "canary") === (direction === 1);
    return isHigherFavourable ? Math.max(withMissing, withRefused) : Math.min(withMissing, withRefused);
  });
  return withDrop(comparison, dropOf(means, comparison, direction), policy);
}

/** The best case never shows more of a drop than was seen. */
function dropOf(means: ByArm<number>, { test }: Comparison, direction: 1 | -1): number {
  return Math.min(test?.drop ?? 0, direction * (means.baseline - means.canary));
}
