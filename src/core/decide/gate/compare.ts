import type { Policy } from "../policy/policy.ts";
import { directionOf } from "../policy/scale.ts";
import { ARMS, type Arm, type ByArm, byArm } from "../split/split.ts";
import { type ArmEstimate, areComparable, estimateArms, sumGroups } from "./arm-estimate.ts";
import { FEWEST_SUBJECTS, isClearDifference, pooledVariance, type Spread, welchDf } from "./difference.ts";
import { clearZ, normalTail, studentT } from "./distributions.ts";
import { correctForMix, type MixCorrection } from "./judge-mix.ts";
import { type ArmTotals, SUBJECT_CAP, type Totals, type WeightedSums } from "./totals.ts";

const MIN_REPORTED = 200;
const MIN_JUDGED_SHARE = 0.01;

/** Room for rounding: `3.15 - 3 >= 0.15` is false in doubles. */
const SLACK = 1e-9;

export interface ArmSummary {
  /** Judged interactions. */
  interactions: number;
  subjects: number;
  mean: number | null;
}

export interface Test {
  /** How much worse the canary is, whichever way the scale runs. */
  drop: number;
  se: number;
  df: number;
  /** One-sided, against no drop. */
  p: number;
  /** A `p` below this is clear, although the window is read after every score. */
  pClear: number;
  /** One-sided, against a drop of `maxDrop`. */
  pSafe: number;
}

export interface Comparison extends ByArm<ArmSummary> {
  /** Null until each arm has two subjects, and while no judge has scored both. */
  test: Test | null;
  /** Set when the arms had different mixes of judges, so that the means were taken judge by judge. */
  isByJudge?: true;
}

/** `clearAlpha` is the level of the boundary past which an abort is clear. */
export function compare(
  totals: Totals,
  sampling: ByArm<number>,
  policy: Policy,
  clearAlpha = policy.gate.alpha,
): Comparison {
  const correction = correctForMix(totals, sampling);
  const estimates = estimateByRule(totals, sampling, correction);
  const summarize = (arm: Arm): ArmSummary => {
    const { subjects, mean } = estimates[arm];
    return { interactions: totals.arms[arm].judged, subjects, mean: subjects > 0 ? mean : null };
  };
  return {
    baseline: summarize("baseline"),
    canary: summarize("canary"),
    test: areComparable(estimates) ? welch(estimates, policy, clearAlpha) : null,
    ...(correction && { isByJudge: true }),
  };
}

/** The same comparison, tested as if it had shown another drop. */
export function withDrop(comparison: Comparison, drop: number, policy: Policy): Comparison {
  const { test } = comparison;
  if (!test || drop === test.drop) return comparison;
  return { ...comparison, test: { ...test, ...testDrop({ ...test, drop }, policy) } };
}

/** The rule itself. Null until each arm has its minimum of interactions and subjects. */
export function readRule(comparison: Comparison, { gate }: Policy): "abort" | "advance" | null {
  const enough = ARMS.every(
    (arm) =>
      comparison[arm].interactions >= gate.minInteractions && comparison[arm].subjects >= gate.minSubjects,
  );
  const { test } = comparison;
  if (!enough || !test) return null;
  return test.drop >= gate.maxDrop - SLACK && test.p < gate.alpha ? "abort" : "advance";
}

/**
 * Whether a drop is past the limit and clear, in arms that have their scores from fewer subjects than the rule
 * needs. That minimum guards advancing, and must not keep a clear harm live.
 */
export function isClearAmongFew(
  drop: number,
  totals: Totals,
  sampling: ByArm<number>,
  { gate }: Policy,
  alpha: number,
): boolean {
  const hasScores = ARMS.every((arm) => totals.arms[arm].judged >= gate.minInteractions);
  if (!hasScores || drop < gate.maxDrop - SLACK) return false;
  const estimates = estimateByRule(totals, sampling, correctForMix(totals, sampling));
  if (ARMS.some((arm) => estimates[arm].subjects < FEWEST_SUBJECTS)) return false;
  const spread = spreadOf(estimates);
  return isClearDifference(drop, { ...spread, varianceIfAlike: pooledVariance(spread) }, gate.maxDrop, alpha);
}

function judgedShare({ reported, reportedAndJudged }: ArmTotals, policyRate: number): number {
  return reported < MIN_REPORTED ? policyRate : Math.max(MIN_JUDGED_SHARE, reportedAndJudged / reported);
}

/** Both arms' averages as the rule takes them, with each subject counted by its replies, up to the cap. */
export function estimateByRule(
  totals: Totals,
  sampling: ByArm<number>,
  correction: MixCorrection | null,
): ByArm<ArmEstimate> {
  const shares = byArm((arm) => judgedShare(totals.arms[arm], sampling[arm]));
  const sumsOf = (arm: Arm): WeightedSums =>
    sumGroups(totals, arm, ({ scores }) => {
      const traffic = scores.baseline / shares.baseline + scores.canary / shares.canary;
      return scores[arm] * Math.min(1, SUBJECT_CAP / traffic);
    });
  return estimateArms(totals, sumsOf, correction);
}

function spreadOf(estimates: ByArm<ArmEstimate>): Omit<Spread, "varianceIfAlike"> {
  return {
    variances: byArm((arm) => estimates[arm].variance),
    subjects: byArm((arm) => estimates[arm].effectiveSubjects),
  };
}

function welch(estimates: ByArm<ArmEstimate>, policy: Policy, clearAlpha: number): Test {
  const { baseline, canary } = estimates;
  const se = Math.sqrt(baseline.variance + canary.variance);
  const df = welchDf(spreadOf(estimates));
  const drop = directionOf(policy.scale) * (baseline.mean - canary.mean);
  const pClear = se < SLACK ? policy.gate.alpha : normalTail(clearZ(policy.gate.maxDrop / se, clearAlpha));
  return { ...testDrop({ drop, se, df }, policy), pClear };
}

function testDrop(
  { drop, se, df }: Pick<Test, "drop" | "se" | "df">,
  { gate }: Policy,
): Omit<Test, "pClear"> {
  if (se < SLACK) {
    const pSafe = drop >= gate.maxDrop - SLACK ? 1 : 0;
    return { drop, se: 0, df: 0, p: drop > SLACK ? 0 : 1, pSafe };
  }
  return { drop, se, df, p: studentT(-drop / se, df), pSafe: studentT((drop - gate.maxDrop) / se, df) };
}
