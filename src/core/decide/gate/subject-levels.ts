import { sum } from "simple-statistics";
import { ARMS, type Arm, byArm } from "../split/split.ts";
import type { SubjectGroup, SubjectTotals, Totals } from "./totals.ts";

// Some subjects always score higher than others, and with a few hundred of them the arms differ by that alone.
// The shadow step shows each subject's level before any is assigned an arm, so taking it out favours neither (CUPED).

/** A level from this many pairs is trusted halfway. */
const PAIRS_TO_TRUST = 1.5;
/** How much of a level shows in later scores is estimated, and few subjects can make that estimate wild. */
const STEEPEST_SLOPE = 1.5;

/** The average of both halves of a shadow step's pairs. */
export function meanOfPairs({ arms: { baseline, canary } }: Totals): number {
  return (baseline.sum + canary.sum) / Math.max(1, baseline.judged + canary.judged);
}

/** How far above `usual` a subject scored in the shadow step, drawn toward zero where it had few pairs. */
export function levelOf({ scores, sum: sums }: SubjectTotals, usual: number): number {
  return ((sums.baseline + sums.canary) / 2 - scores.canary * usual) / (scores.canary + PAIRS_TO_TRUST);
}

type WeightOf = (group: SubjectGroup, arm: Arm) => number;

/** The groups as if every subject had the average level. Null if no subject has one, or the levels tell nothing. */
export function withoutLevels(groups: SubjectGroup[], weightOf: WeightOf): SubjectGroup[] | null {
  if (!groups.some(({ levels }) => levels)) return null;
  const moments = ARMS.map((arm) => momentsOf(groups, arm, weightOf));
  const total = (field: keyof Moments): number => sum(moments.map((one) => one[field]));
  const slope = Math.min(STEEPEST_SLOPE, total("covariance") / total("variance"));
  if (!(slope > 0)) return null;
  const average = total("level") / total("weight");
  return groups.map((group) => adjustGroup(group, slope, average));
}

/** Weighted sums over an arm's subjects. The last two are about the arm's own averages. */
interface Moments {
  weight: number;
  level: number;
  variance: number;
  covariance: number;
}

function momentsOf(groups: SubjectGroup[], arm: Arm, weightOf: WeightOf): Moments {
  const weighted = (figureOf: (group: SubjectGroup) => number | undefined): number =>
    sum(groups.map((group) => weightOf(group, arm) * (figureOf(group) ?? 0)));
  const weight = weighted(({ subjects }) => subjects);
  const level = weighted(({ levels }) => levels?.sum);
  const score = weighted(({ sumOfMeans }) => sumOfMeans[arm]);
  return {
    weight,
    level,
    variance: weighted(({ levels }) => levels?.sumOfSquares) - (level * level) / weight,
    covariance: weighted(({ levels }) => levels?.sumOfProducts[arm]) - (level * score) / weight,
  };
}

/** Each subject's mean y, with its level x, becomes y − slope · (x − average). One that has no level is at zero. */
function adjustGroup(group: SubjectGroup, slope: number, average: number): SubjectGroup {
  const { subjects, sumOfMeans, sumOfSquaredMeans, levels } = group;
  const x = (levels?.sum ?? 0) - subjects * average;
  const xx = (levels?.sumOfSquares ?? 0) - 2 * average * (levels?.sum ?? 0) + subjects * average ** 2;
  const xy = byArm((arm) => (levels?.sumOfProducts[arm] ?? 0) - average * sumOfMeans[arm]);
  return {
    ...group,
    sumOfMeans: byArm((arm) => sumOfMeans[arm] - slope * x),
    sumOfSquaredMeans: byArm((arm) => sumOfSquaredMeans[arm] - 2 * slope * xy[arm] + slope ** 2 * xx),
  };
}
