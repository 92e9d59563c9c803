import { type Arm, type ByArm, byArm } from "../split/split.ts";
import type { MixCorrection } from "./judge-mix.ts";
import { emptyWeightedSums, type SubjectGroup, type Totals, type WeightedSums } from "./totals.ts";

/** An arm's weighted mean score, and its variance with subjects as the independent units. */
export interface ArmEstimate {
  subjects: number;
  mean: number;
  variance: number;
  effectiveSubjects: number;
}

/** `weightOf` gives the weight of each subject in a group. */
export function sumGroups(
  { groups }: Totals,
  arm: Arm,
  weightOf: (group: SubjectGroup) => number,
): WeightedSums {
  const sums = emptyWeightedSums();
  for (const group of groups) {
    if (group.scores[arm] === 0) continue;
    const w = weightOf(group);
    sums.subjects += group.subjects;
    sums.w += w * group.subjects;
    sums.wy += w * group.sumOfMeans[arm];
    sums.ww += w * w * group.subjects;
    sums.wwy += w * w * group.sumOfMeans[arm];
    sums.wwyy += w * w * group.sumOfSquaredMeans[arm];
  }
  return sums;
}

export function estimateArms(
  totals: Totals,
  sumsOf: (arm: Arm) => WeightedSums,
  correction: MixCorrection | null,
): ByArm<ArmEstimate> {
  return byArm((arm) => {
    const estimate = estimateMean(sumsOf(arm), varianceOfScores(totals, arm) / totals.arms[arm].judged);
    estimate.mean += correction?.shift[arm] ?? 0;
    estimate.variance *= correction?.varianceFactor ?? 1;
    return estimate;
  });
}

/** `leastVariance` is what the mean's variance would be if no two values of a subject were alike. */
export function estimateMean(sums: WeightedSums, leastVariance: number): ArmEstimate {
  const { subjects, w, wy, ww, wwy, wwyy } = sums;
  const mean = wy / w;
  const betweenSubjects = (wwyy - 2 * mean * wwy + mean * mean * ww) / (w * w - ww);
  const variance = Math.max(betweenSubjects, leastVariance);
  // Equal scores leave a trace of rounding in these differences of sums, and no real variance.
  const isRounding = variance * subjects < 1e-12 * mean * mean;
  return { subjects, mean, variance: isRounding ? 0 : variance, effectiveSubjects: (w * w) / ww };
}

/** False until each arm has two subjects, and while no judge has scored both. */
export function areComparable({ baseline, canary }: ByArm<ArmEstimate>): boolean {
  return [baseline, canary].every(({ subjects, variance }) => subjects >= 2 && Number.isFinite(variance));
}

export function varianceOfScores({ arms }: Totals, arm: Arm): number {
  const { judged, sum, sumOfSquares } = arms[arm];
  return (sumOfSquares - (sum * sum) / judged) / (judged - 1);
}
