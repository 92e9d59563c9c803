import type { Scale } from "../policy/policy.ts";
import { ARMS, type Arm, byArm } from "../split/split.ts";
import {
  type Breakdown,
  HISTOGRAM_POINTS,
  OVERFLOW,
  type SubjectTotals,
  type Totals,
  zeroByArm,
} from "./totals.ts";

export const MAX_NAMES = 50;

export interface JudgeScore {
  judge: string;
  score: number;
  category?: string;
  issues?: string[];
  confidence?: number;
  reasoning?: string;
  url?: string;
  /** Its part in the mean. The default is 1. */
  weight?: number;
  /** Judged beyond the arm's sample: kept, but in no window. */
  isExtra?: boolean;
}

/** One interaction, with the scores that it has so far. */
export interface Judged {
  arm: Arm;
  reported: boolean;
  scores: JudgeScore[];
  scale: Scale;
}

export function meanScore(scores: JudgeScore[]): number | null {
  let sum = 0;
  let total = 0;
  for (const { score, weight = 1 } of scores) {
    sum += weight * score;
    total += weight;
  }
  return total === 0 ? null : sum / total;
}

/** The category that most judges named. Ties go by name, so the order of arrival does not matter. */
export function categoryOf(scores: JudgeScore[]): string | null {
  const named = scores.flatMap(({ category }) => category ?? []);
  if (named.length <= 1) return named[0] ?? null;
  const votes = (name: string): number => named.filter((other) => other === name).length;
  return named.toSorted().sort((left, right) => votes(right) - votes(left))[0] ?? null;
}

export function issuesOf(scores: JudgeScore[]): string[] {
  return [...new Set(scores.flatMap(({ issues }) => issues ?? []))];
}

/**
 * Adds an interaction's scores to the totals in place or, with a sign of -1, takes them out.
 * When another judge answers, the interaction is taken out as it was and added as it is.
 */
export function countScores(totals: Totals, subject: SubjectTotals, judged: Judged, sign: 1 | -1 = 1): void {
  const { arm, scores, scale } = judged;
  const score = meanScore(scores);
  if (score === null) return;

  countInGroup(totals, subject, -1);
  subject.scores[arm] += sign;
  subject.sum[arm] += sign * score;
  countInGroup(totals, subject, 1);

  const armTotals = totals.arms[arm];
  armTotals.judged += sign;
  armTotals.sum += sign * score;
  armTotals.sumOfSquares += sign * score * score;
  armTotals.scores += sign * scores.length;
  if (judged.reported) armTotals.reportedAndJudged += sign;
  const point = Math.round(((score - scale.min) / (scale.max - scale.min)) * (HISTOGRAM_POINTS - 1));
  armTotals.histogram[point] = (armTotals.histogram[point] ?? 0) + sign;

  const countUnder = (list: Breakdown[], name: string, value: number): void => {
    const entry = entryFor(list, name);
    entry.count[arm] += sign;
    entry.sum[arm] += sign * value;
  };
  for (const one of scores) countUnder(totals.judges, one.judge, one.score);
  if (!scores.some((one) => one.category || one.issues)) return;
  const category = categoryOf(scores);
  if (category) countUnder(totals.categories, category, score);
  for (const issue of issuesOf(scores)) countUnder(totals.issues, issue, score);
}

function countInGroup({ groups, pairs }: Totals, { scores, sum, level }: SubjectTotals, sign: 1 | -1): void {
  if (scores.baseline + scores.canary === 0) return;
  let group = groups.find(
    (one) => one.scores.baseline === scores.baseline && one.scores.canary === scores.canary,
  );
  if (!group) {
    group = { scores: { ...scores }, subjects: 0, sumOfMeans: zeroByArm(), sumOfSquaredMeans: zeroByArm() };
    groups.push(group);
  }
  group.subjects += sign;
  const means = byArm((arm) => (scores[arm] === 0 ? 0 : sum[arm] / scores[arm]));
  for (const arm of ARMS) {
    group.sumOfMeans[arm] += sign * means[arm];
    group.sumOfSquaredMeans[arm] += sign * means[arm] * means[arm];
  }
  if (pairs) group.sumOfProducts = (group.sumOfProducts ?? 0) + sign * means.baseline * means.canary;
  if (level !== undefined) {
    group.levels ??= { sum: 0, sumOfSquares: 0, sumOfProducts: zeroByArm() };
    group.levels.sum += sign * level;
    group.levels.sumOfSquares += sign * level * level;
    for (const arm of ARMS) group.levels.sumOfProducts[arm] += sign * level * means[arm];
  }
  if (group.subjects === 0) groups.splice(groups.indexOf(group), 1);
}

export function entryFor(list: Breakdown[], name: string): Breakdown {
  const found = list.find((entry) => entry.name === name);
  if (found) return found;
  if (list.length >= MAX_NAMES && name !== OVERFLOW) return entryFor(list, OVERFLOW);
  const entry = { name, count: zeroByArm(), sum: zeroByArm() };
  list.push(entry);
  return entry;
}
