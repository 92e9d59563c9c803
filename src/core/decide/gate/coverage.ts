import { ARMS, type ByArm, byArm } from "../split/split.ts";
import { normalTail, type Share } from "./distributions.ts";
import { addFigures, type Figure, information, meansOf, toFigure, variancesOf } from "./figure.ts";

// Coverage is how much of what was due has come: replies for assignments, and scores or values for replies.
// What one arm lacks more than the other did not go missing by chance.

export const SAME_RATE = { baseline: 1, canary: 1 };

/** The steps so far have more power than one, but are read for longer. */
const POOLED_ALPHA = 1e-4;

export interface CoverageTest {
  /** An arm may lack this share of what the other has. */
  tolerated: number;
  alpha: number;
}

/**
 * The part that each arm got of what `rates` would give it, with 1 for both arms together. Null while nothing is
 * due or has come. `repeats` is how many of the counted things share one chance, as a subject's replies may.
 */
export function measureCoverage(got: ByArm<Share>, rates: ByArm<number>, repeats = 1): Figure | null {
  const due = byArm((arm) => got[arm].of * rates[arm]);
  const count = got.baseline.count + got.canary.count;
  if (ARMS.some((arm) => due[arm] <= 0) || count <= 0) return null;
  const overall = count / (due.baseline + due.canary);
  const expected = byArm((arm) => overall * due[arm]);
  return toFigure(
    information(expected),
    byArm((arm) => got[arm].count / expected[arm]),
    byArm((arm) => (repeats * Math.max(0, 1 - overall * rates[arm])) / expected[arm]),
  );
}

/** The share that each arm lacks of what the other has. It is zero in one of them. */
export function missingShares(coverage: Figure): ByArm<number> {
  const means = meansOf(coverage);
  return byArm((arm) => 1 - means[arm] / Math.max(means.baseline, means.canary));
}

export function sizeOfGap(coverage: Figure): number {
  const { baseline, canary } = missingShares(coverage);
  return baseline + canary;
}

/** Of the coverages under several ways of sampling, the one under which the arms are most alike. */
export function closestFit(...coverages: (Figure | null)[]): Figure | null {
  const known = coverages.filter((coverage) => coverage !== null);
  return known.sort((left, right) => sizeOfGap(left) - sizeOfGap(right))[0] ?? null;
}

/** What each arm lacks, if one clearly does: in this step, or over the steps so far. */
export function findGap(
  current: Figure | null | undefined,
  earlier: Figure | undefined,
  { tolerated, alpha }: CoverageTest,
): ByArm<number> | null {
  if (!current) return null;
  const isGap = (coverage: Figure, level: number): boolean =>
    sizeOfGap(coverage) > tolerated && chanceOfGap(coverage) < level;
  if (isGap(current, alpha)) return missingShares(current);
  const pooled = addFigures(earlier, current);
  return earlier && isGap(pooled, POOLED_ALPHA) ? missingShares(pooled) : null;
}

function chanceOfGap(coverage: Figure): number {
  const means = meansOf(coverage);
  const variances = variancesOf(coverage);
  const se = Math.sqrt(variances.baseline + variances.canary);
  return se > 0 ? 2 * normalTail(Math.abs(means.baseline - means.canary) / se) : 0;
}
