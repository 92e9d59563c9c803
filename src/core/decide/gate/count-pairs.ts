import { ARMS, type Arm, type ByArm, byArm } from "../split/split.ts";
import { entryFor, type JudgeScore, meanScore } from "./count-scores.ts";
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
export function countWholePair(totals: Totals, halves: ByArm<JudgedHalf>, sign: 1 | -1): void {
  countAssigned(totals, sign);
  const { pairs } = totals;
  const scores = scoresOfPair(halves);
  if (!pairs || scores.canary.length === 0) return;
  const difference = Number(meanScore(scores.baseline)) - Number(meanScore(scores.canary));
  pairs.sumOfSquaredDifferences += sign * difference ** 2;
  for (const arm of ARMS) {
    for (const one of halves[arm].scores)
      if (!scores[arm].includes(one)) entryFor(pairs.oneSided, one.judge).count[arm] += sign;
  }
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
