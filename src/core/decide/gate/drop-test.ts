import { estimateMean } from "./arm-estimate.ts";
import { studentT } from "./distributions.ts";
import type { WeightedSums } from "./totals.ts";

/** Room for rounding: `3.15 - 3 >= 0.15` is false in doubles. */
export const SLACK = 1e-9;

export interface MeasuredDrop {
  /** How much worse the canary is, whichever way the scale runs. */
  drop: number;
  se: number;
  df: number;
}

export interface DropTest extends MeasuredDrop {
  /** One-sided, against no drop. */
  p: number;
  /** One-sided, against a drop of `maxDrop`. */
  pSafe: number;
}

export function testDrop({ drop, se, df }: MeasuredDrop, maxDrop: number): DropTest {
  if (se < SLACK) {
    const pSafe = drop >= maxDrop - SLACK ? 1 : 0;
    return { drop, se: 0, df: 0, p: drop > SLACK ? 0 : 1, pSafe };
  }
  return { drop, se, df, p: studentT(-drop / se, df), pSafe: studentT((drop - maxDrop) / se, df) };
}

/**
 * The paired test, of a replay and of a shadow step: Student's t on the subjects' mean drops. It needs two subjects.
 * In a replay each case is a subject of its own.
 */
export function testPairedDrops(drops: WeightedSums, leastVariance: number, maxDrop: number): DropTest {
  const { mean, variance, effectiveSubjects } = estimateMean(drops, leastVariance);
  return testDrop({ drop: mean, se: Math.sqrt(variance), df: effectiveSubjects - 1 }, maxDrop);
}
