import type { ByArm } from "../split/split.ts";
import type { Share } from "./distributions.ts";

/** The effects that a test of counts looks for, as multiples of the baseline's odds. */
export const ODDS_RATIOS = [1.7, 4, 16, 256];

/**
 * For each of {@link ODDS_RATIOS}, the log of the likelihood ratio that the canary's share has those odds, against
 * equal shares. It holds for small counts, and adds up over separate tables.
 */
export function logLikelihoodRatios({ baseline, canary }: ByArm<Share>): number[] {
  const all = baseline.count + canary.count;
  const size = baseline.of + canary.of;
  const tellsNothing = all <= 0 || all >= size || baseline.of <= 0 || canary.of <= 0;
  if (tellsNothing) return ODDS_RATIOS.map(() => 0);

  /** Of the table, if `expected` of all were due in the canary. */
  const logLikelihood = (expected: number): number =>
    canary.count * Math.log(expected) +
    baseline.count * Math.log(all - expected) +
    (canary.of - canary.count) * Math.log(canary.of - expected) +
    (baseline.of - baseline.count) * Math.log(baseline.of - all + expected);
  const ifEqual = logLikelihood((all * canary.of) / size);

  return ODDS_RATIOS.map((ratio) => {
    // The count at which the table has these odds is the smaller root of a·x² − b·x + c.
    const a = ratio - 1;
    const b = ratio * (canary.of + all) + baseline.of - all;
    const c = ratio * canary.of * all;
    return logLikelihood((2 * c) / (b + Math.sqrt(b * b - 4 * a * c))) - ifEqual;
  });
}

export function addLogRatios(left: number[] | undefined, right: number[]): number[] {
  return right.map((value, index) => value + (left?.[index] ?? 0));
}
