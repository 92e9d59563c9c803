import { sum } from "simple-statistics";
import { murmur3 } from "../../split/hash.ts";
import { ARMS, type ByArm, byArm } from "../../split/split.ts";
import { type ArmEstimate, areComparable, varianceOfScores } from "../arm-estimate.ts";
import { addByArm, toFigure } from "../figure.ts";
import type { MixCorrection } from "../judge-mix.ts";
import type { LargeSubject, SubjectTotals, Totals } from "../totals.ts";
import type { SeriesEstimate } from "./estimate.ts";
import { seriesKey } from "./series-key.ts";

// A few very large subjects differ from each other too much to be compared across arms. But a step moves some of
// them to the other arm, so each can be compared with itself.

export const LARGE_SUBJECTS = seriesKey("score", "largeSubjects");

/** A subject is large from this many scores in a step. */
const MIN_SCORES = 8;
const MOST_IN_WINDOW = 40;
const MOST_IN_ROLLOUT = 80;

/** A large subject's scores on each arm, over the steps so far. */
export interface LargeHistory {
  hash: number;
  scores: ByArm<number>;
  sum: ByArm<number>;
  /** The sum, over its scores, of the baseline's average in their step. */
  usualSum: ByArm<number>;
  /** The variances of those two sums. */
  sumVariance: ByArm<number>;
  usualVariance: ByArm<number>;
}

/** Brings a subject's entry among the window's largest up to date, in place. Only a hash of its name is kept. */
export function noteIfLarge({ large }: Totals, subject: SubjectTotals, salt: string, name: string): void {
  if (sizeOf(subject) < MIN_SCORES) return;
  const hash = murmur3(`large:${salt}:${name}`);
  const entry = { hash, scores: { ...subject.scores }, sum: { ...subject.sum } };
  const known = large.findIndex((other) => other.hash === hash);
  if (known >= 0) {
    large[known] = entry;
  } else if (large.length < MOST_IN_WINDOW) {
    large.push(entry);
  } else {
    const smallest = large.reduce((least, other) => (sizeOf(other) < sizeOf(least) ? other : least));
    if (sizeOf(entry) > sizeOf(smallest)) large[large.indexOf(smallest)] = entry;
  }
}

function sizeOf({ scores }: Pick<LargeSubject, "scores">): number {
  return scores.baseline + scores.canary;
}

/** The histories with a window's scores added. `arms` are that window's averages, as the rule takes them. */
export function withLargeSubjects(
  earlier: LargeHistory[],
  totals: Totals,
  arms: ByArm<ArmEstimate>,
  correction: MixCorrection | null,
): LargeHistory[] {
  if (totals.large.length === 0 || !areComparable(arms)) return earlier;
  const scoreVariance = Math.max(0, ...ARMS.map((arm) => varianceOfScores(totals, arm)));
  const histories = new Map(earlier.map((history) => [history.hash, history]));
  for (const { hash, scores, sum: sums } of totals.large) {
    const inStep = {
      hash,
      scores,
      sum: byArm((arm) => sums[arm] + scores[arm] * (correction?.shift[arm] ?? 0)),
      usualSum: byArm((arm) => scores[arm] * arms.baseline.mean),
      sumVariance: byArm((arm) => scores[arm] * scoreVariance),
      usualVariance: byArm((arm) => scores[arm] ** 2 * arms.baseline.variance),
    };
    histories.set(hash, addHistories(histories.get(hash), inStep));
  }
  return [...histories.values()]
    .sort((left, right) => sizeOf(right) - sizeOf(left))
    .slice(0, MOST_IN_ROLLOUT);
}

function addHistories(left: LargeHistory | undefined, right: LargeHistory): LargeHistory {
  if (!left) return right;
  return {
    hash: left.hash,
    scores: addByArm(left.scores, right.scores),
    sum: addByArm(left.sum, right.sum),
    usualSum: addByArm(left.usualSum, right.usualSum),
    sumVariance: addByArm(left.sumVariance, right.sumVariance),
    usualVariance: addByArm(left.usualVariance, right.usualVariance),
  };
}

/** All the large subjects that have met both arms together, and then each alone. */
export function estimateLargeSubjects(histories: LargeHistory[]): SeriesEstimate[] {
  const moved = histories.filter(({ scores }) => ARMS.every((arm) => scores[arm] >= MIN_SCORES));
  if (moved.length <= 1) return moved.map((one) => compareWithThemselves([one]));
  return [compareWithThemselves(moved), ...moved.map((one) => compareWithThemselves([one]))];
}

function compareWithThemselves(histories: LargeHistory[]): SeriesEstimate {
  const weightOf = ({ scores }: LargeHistory): number => 1 / (1 / scores.baseline + 1 / scores.canary);
  const totalWeight = sum(histories.map(weightOf));
  const average = (figureOf: (history: LargeHistory, share: number) => number): number =>
    sum(histories.map((history) => figureOf(history, weightOf(history) / totalWeight)));
  const meanOf = (field: "sum" | "usualSum"): ByArm<number> =>
    byArm((arm) => average((history, share) => (share * history[field][arm]) / history.scores[arm]));

  const own = meanOf("sum");
  const usual = meanOf("usualSum");
  const means = { baseline: own.baseline + usual.canary - usual.baseline, canary: own.canary };
  // Each subject's noise is its own, and averages out. The baseline's noise is common to them all, and does not.
  const variances = byArm((arm) =>
    average(
      ({ scores, sumVariance, usualVariance }, share) =>
        (share ** 2 * sumVariance[arm] + share * usualVariance[arm]) / scores[arm] ** 2,
    ),
  );
  const figure = toFigure(1, means, variances);
  return {
    subjects: byArm(() => histories.length),
    // Within one subject, its scores are the units.
    effectiveSubjects: byArm((arm) => sum(histories.map(({ scores }) => scores[arm]))),
    plain: figure,
    capped: figure,
    varianceIfAlike: 0,
    levels: [],
  };
}
