import { ARMS, type Arm, type ByArm, byArm } from "../split/split.ts";
import { type JudgeScore, meanScore } from "./count-scores.ts";
import type { Totals } from "./totals.ts";

export interface JudgedHalf {
  failed: boolean;
  scores: JudgeScore[];
}

/** A pair is judged whole or not at all: a judge's scores count once it has scored both halves, and neither failed. */
export function scoresOfPair(halves: ByArm<JudgedHalf>): ByArm<JudgeScore[]> {
  const isInBoth = ({ judge }: JudgeScore): boolean =>
    ARMS.every((arm) => !halves[arm].failed && halves[arm].scores.some((other) => other.judge === judge));
  return byArm((arm) => halves[arm].scores.filter(isInBoth));
}

/** Counts a pair that has both halves, in place or, with a sign of -1, takes it out. Each half is counted besides. */
export function countWholePair(totals: Totals, scores: ByArm<JudgeScore[]>, sign: 1 | -1): void {
  countAssigned(totals, sign);
  const difference = (meanScore(scores.baseline) ?? 0) - (meanScore(scores.canary) ?? 0);
  if (totals.pairs) totals.pairs.sumOfSquaredDifferences += sign * difference ** 2;
}

/** The same for a pair that has only this arm's half. */
export function countLoneHalf(totals: Totals, arm: Arm, sign: 1 | -1): void {
  countAssigned(totals, sign);
  if (totals.pairs) totals.pairs.lone[arm] += sign;
}

/** A pair that has begun is due from both arms, so an arm whose halves do not come is seen to miss replies. */
function countAssigned({ arms }: Totals, sign: 1 | -1): void {
  for (const arm of ARMS) arms[arm].assigned += sign;
}
