import type { Policy } from "../policy/policy.ts";
import { directionOf } from "../policy/scale.ts";
import { type ByArm, byArm } from "../split/split.ts";
import { sumGroups } from "./arm-estimate.ts";
import { type DropTest, testPairedDrops } from "./drop-test.ts";
import { type PairTotals, SUBJECT_CAP, type SubjectGroup, type Totals } from "./totals.ts";

export interface PairedEstimate {
  subjects: number;
  means: ByArm<number>;
  /** Null until there are two subjects. */
  test: DropTest | null;
}

function weightOf({ scores }: SubjectGroup): number {
  return Math.min(scores.canary, SUBJECT_CAP);
}

/** A shadow step's comparison, with each subject counted by its pairs, up to the cap. */
export function comparePairs(totals: Totals, pairs: PairTotals, { gate, scale }: Policy): PairedEstimate {
  const { baseline, canary } = byArm((arm) => sumGroups(totals, arm, weightOf));
  const { subjects } = canary;
  const means = { baseline: baseline.wy / baseline.w, canary: canary.wy / canary.w };
  if (subjects < 2) return { subjects, means, test: null };

  let products = 0;
  for (const group of totals.groups) products += weightOf(group) ** 2 * (group.sumOfProducts ?? 0);
  const direction = directionOf(scale);
  const drops = {
    ...canary,
    wy: direction * (baseline.wy - canary.wy),
    wwy: direction * (baseline.wwy - canary.wwy),
    wwyy: baseline.wwyy + canary.wwyy - 2 * products,
  };
  return {
    subjects,
    means,
    test: testPairedDrops(drops, varianceIfUnclustered(totals, pairs), gate.maxDrop),
  };
}

function varianceIfUnclustered({ arms }: Totals, { sumOfSquaredDifferences }: PairTotals): number {
  const { judged } = arms.canary;
  const sumOfDifferences = arms.baseline.sum - arms.canary.sum;
  return Math.max(0, sumOfSquaredDifferences - sumOfDifferences ** 2 / judged) / (judged - 1) / judged;
}
