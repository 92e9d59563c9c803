import type { Policy } from "../policy/policy.ts";
import { directionOf } from "../policy/scale.ts";
import { ARMS, type Arm, type ByArm, byArm } from "../split/split.ts";
import { type ArmEstimate, areComparable, estimateArms, sumGroups } from "./arm-estimate.ts";
import { comparePairs } from "./compare-pairs.ts";
import { FEWEST_SUBJECTS, isClearDifference, pooledVariance, type Spread, welchDf } from "./difference.ts";
import { clearZ, normalTail } from "./distributions.ts";
import { type DropTest, SLACK, testDrop } from "./drop-test.ts";
import { correctForMix, type MixCorrection } from "./judge-mix.ts";
import { withoutLevels } from "./subject-levels.ts";
import { type ArmTotals, SUBJECT_CAP, type SubjectGroup, type Totals } from "./totals.ts";

const MIN_REPORTED = 200;
const MIN_JUDGED_SHARE = 0.01;

export interface ArmSummary {
  /** Judged interactions. */
  interactions: number;
  subjects: number;
  mean: number | null;
}

export interface Test extends DropTest {
  /** A `p` below this is clear, although the window is read after every score. */
  pClear: number;
}

export interface Comparison extends ByArm<ArmSummary> {
  /** Null until each arm has two subjects, and while no judge has scored both. */
  test: Test | null;
  /** Set when the arms had different mixes of judges, so that the means were taken judge by judge. */
  isByJudge?: true;
  /** Set when both arms answered the same requests. */
  isPaired?: true;
  /** Set when the means allow for how their subjects scored in the shadow step. */
  isAdjusted?: true;
}

/** `clearAlpha` is the level of the boundary past which an abort is clear. */
export function compare(
  totals: Totals,
  sampling: ByArm<number>,
  policy: Policy,
  clearAlpha = policy.gate.alpha,
): Comparison {
  const summarize = (arm: Arm, subjects: number, mean: number): ArmSummary => ({
    interactions: totals.arms[arm].judged,
    subjects,
    mean: subjects > 0 ? mean : null,
  });
  if (totals.pairs) {
    const { subjects, means, test } = comparePairs(totals, totals.pairs, policy);
    return {
      ...byArm((arm) => summarize(arm, subjects, means[arm])),
      test: test && withBoundary(test, policy, clearAlpha),
      isPaired: true,
    };
  }
  const correction = correctForMix(totals, sampling);
  const groups = withoutLevels(totals.groups, weightByRule(totals, sampling));
  const estimates = estimateByRule(groups ? { ...totals, groups } : totals, sampling, correction);
  return {
    ...byArm((arm) => summarize(arm, estimates[arm].subjects, estimates[arm].mean)),
    test: areComparable(estimates) ? withBoundary(welch(estimates, policy), policy, clearAlpha) : null,
    ...(correction && { isByJudge: true }),
    ...(groups && { isAdjusted: true }),
  };
}

/** The same comparison, tested as if it had shown another drop. */
export function withDrop(comparison: Comparison, drop: number, policy: Policy): Comparison {
  const { test } = comparison;
  if (!test || drop === test.drop) return comparison;
  return { ...comparison, test: { ...test, ...testDrop({ ...test, drop }, policy.gate.maxDrop) } };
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
  { drop, p, pClear }: Test,
  totals: Totals,
  sampling: ByArm<number>,
  { gate }: Policy,
  alpha: number,
): boolean {
  const hasScores = ARMS.every((arm) => totals.arms[arm].judged >= gate.minInteractions);
  if (!hasScores || drop < gate.maxDrop - SLACK) return false;
  const estimates = estimateByRule(totals, sampling, correctForMix(totals, sampling));
  if (ARMS.some((arm) => estimates[arm].subjects < FEWEST_SUBJECTS)) return false;
  if (totals.pairs) return p < pClear;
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
  const weightOf = weightByRule(totals, sampling);
  return estimateArms(totals, (arm) => sumGroups(totals, arm, (group) => weightOf(group, arm)), correction);
}

function weightByRule(totals: Totals, sampling: ByArm<number>): (group: SubjectGroup, arm: Arm) => number {
  const shares = byArm((arm) => judgedShare(totals.arms[arm], sampling[arm]));
  return ({ scores }, arm) => {
    const traffic = scores.baseline / shares.baseline + scores.canary / shares.canary;
    return scores[arm] * Math.min(1, SUBJECT_CAP / traffic);
  };
}

function spreadOf(estimates: ByArm<ArmEstimate>): Omit<Spread, "varianceIfAlike"> {
  return {
    variances: byArm((arm) => estimates[arm].variance),
    subjects: byArm((arm) => estimates[arm].effectiveSubjects),
  };
}

function welch(estimates: ByArm<ArmEstimate>, { gate, scale }: Policy): DropTest {
  const { baseline, canary } = estimates;
  const se = Math.sqrt(baseline.variance + canary.variance);
  const drop = directionOf(scale) * (baseline.mean - canary.mean);
  return testDrop({ drop, se, df: welchDf(spreadOf(estimates)) }, gate.maxDrop);
}

function withBoundary(test: DropTest, { gate }: Policy, clearAlpha: number): Test {
  const pClear = test.se === 0 ? gate.alpha : normalTail(clearZ(gate.maxDrop / test.se, clearAlpha));
  return { ...test, pClear };
}
