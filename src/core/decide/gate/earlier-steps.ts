import type { Policy } from "../policy/policy.ts";
import type { ByArm } from "../split/split.ts";
import { type Comparison, compare } from "./compare.ts";
import { addFigures, type Figure } from "./figure.ts";
import { type GuardrailEvidence, noGuardrailEvidence, withWindow } from "./guardrails/evidence.ts";
import { meanOfPairs } from "./subject-levels.ts";
import type { Totals } from "./totals.ts";
import { allCoverages } from "./window-coverage.ts";

/** Steps' drops, each weighted by the inverse of its variance. */
export interface PooledDrop {
  weight: number;
  weightedSum: number;
}

/** What a window knows of the steps that passed before it. */
export interface EarlierSteps extends GuardrailEvidence {
  drop: PooledDrop;
  /** By the keys of `allCoverages`. */
  coverage: Record<string, Figure>;
  /** The shadow step's average score, if the policy adjusts for each subject's distance from it. */
  shadowMean?: number;
}

/** Shares of the policy's `alpha`, for the boundary past which an abort is clear. */
const ALPHA_SHARES = { firstStep: 0.14, afterHealthySteps: 0.02, afterDoubtfulSteps: 0.5 };
/** Earlier steps were healthy if their drop is at most this share of the limit. */
const HEALTHY_DROP = 1 / 3;
/** Keeps the weight of a step with no variance finite. */
const SMALLEST_SE = 1e-6;

export function noEarlierSteps(): EarlierSteps {
  return { ...noGuardrailEvidence(), drop: { weight: 0, weightedSum: 0 }, coverage: {} };
}

/** What the next step will know, once this one has closed. */
export function withStep(
  { earlier, totals, sampling }: { earlier: EarlierSteps; totals: Totals; sampling: ByArm<number> },
  policy: Policy,
): EarlierSteps {
  const coverage = { ...earlier.coverage };
  for (const [key, figure] of allCoverages(totals, sampling))
    if (figure) coverage[key] = addFigures(coverage[key], figure);
  const shadowMean = totals.pairs && policy.gate.adjustForSubjects ? meanOfPairs(totals) : earlier.shadowMean;
  return {
    ...(shadowMean !== undefined && { shadowMean }),
    ...withWindow(earlier, totals, sampling, policy).pooled,
    drop: withDropOf(earlier.drop, compare(totals, sampling, policy)),
    coverage,
  };
}

export function withDropOf(earlier: PooledDrop, { test }: Comparison): PooledDrop {
  if (!test) return earlier;
  const weight = 1 / Math.max(SMALLEST_SE, test.se) ** 2;
  return { weight: earlier.weight + weight, weightedSum: earlier.weightedSum + weight * test.drop };
}

/** How soon an abort counts as clear: late after healthy steps, and early after steps that only just passed. */
export function clearAbortAlpha({ drop }: EarlierSteps, { gate }: Policy): number {
  if (drop.weight === 0) return ALPHA_SHARES.firstStep * gate.alpha;
  const wasHealthy = drop.weightedSum / drop.weight <= HEALTHY_DROP * gate.maxDrop;
  return gate.alpha * (wasHealthy ? ALPHA_SHARES.afterHealthySteps : ALPHA_SHARES.afterDoubtfulSteps);
}
