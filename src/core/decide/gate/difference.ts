import { ARMS, type ByArm } from "../split/split.ts";
import { clearZ, normalTail, studentT } from "./distributions.ts";
import { information } from "./figure.ts";

/** With fewer subjects than this in an arm, nothing is clear. */
export const FEWEST_SUBJECTS = 5;

/** The boundary is tuned to the limit, but not to effects smaller than this many standard errors. */
const SMALLEST_EFFECT_IN_SE = 2;
const LARGEST_EFFECT_IN_SE = 1e6;

/** How sure the means of two arms are. */
export interface Spread {
  /** Of each arm's mean. */
  variances: ByArm<number>;
  /** Of their difference, if the subjects of both arms varied alike. */
  varianceIfAlike: number;
  /** The independent units. */
  subjects: ByArm<number>;
}

export function welchDf({ variances, subjects }: Omit<Spread, "varianceIfAlike">): number {
  const se = Math.sqrt(variances.baseline + variances.canary);
  return (
    se ** 4 /
    (variances.baseline ** 2 / (subjects.baseline - 1) + variances.canary ** 2 / (subjects.canary - 1))
  );
}

/** The variance of the difference that Student's test uses, from both arms' subjects together. */
export function pooledVariance({ variances, subjects }: Omit<Spread, "varianceIfAlike">): number {
  let squares = 0;
  for (const arm of ARMS) squares += variances[arm] * subjects[arm] * (subjects[arm] - 1);
  return squares / (subjects.baseline + subjects.canary - 2) / information(subjects);
}

/**
 * The one-sided p of a difference. A few subjects can be alike by chance, which misleads Welch's test, or unlike
 * the other arm's, which misleads Student's. So the larger p of the two counts.
 */
export function chanceOfDifference(difference: number, spread: Spread): number {
  const { variances, varianceIfAlike, subjects } = spread;
  if (difference <= 0) return 1;
  const chance = (variance: number, df: number): number =>
    variance > 0 ? studentT(-difference / Math.sqrt(variance), df) : 0;
  return Math.max(
    chance(variances.baseline + variances.canary, welchDf(spread)),
    chance(varianceIfAlike, subjects.baseline + subjects.canary - 2),
  );
}

/** Whether a difference is clearly above zero at the level `alpha`, although it is read after every record. */
export function isClearDifference(difference: number, spread: Spread, limit: number, alpha: number): boolean {
  const { variances, varianceIfAlike } = spread;
  const se = Math.sqrt(Math.max(variances.baseline + variances.canary, varianceIfAlike));
  const effect = Math.min(LARGEST_EFFECT_IN_SE, Math.max(SMALLEST_EFFECT_IN_SE, limit / se || 0));
  const boundary = clearZ(effect, alpha);
  // The first comparison is quick, and nearly always settles it.
  return difference >= boundary * se && chanceOfDifference(difference, spread) < normalTail(boundary);
}
