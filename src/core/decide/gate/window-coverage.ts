import { sum } from "simple-statistics";
import { ARMS, type ByArm, byArm } from "../split/split.ts";
import { closestFit, measureCoverage, SAME_RATE } from "./coverage.ts";
import type { Share } from "./distributions.ts";
import type { Figure } from "./figure.ts";
import { partsOfSeriesKey } from "./guardrails/series-key.ts";
import { leadingJudge } from "./judge-mix.ts";
import type { Series, Totals } from "./totals.ts";

/** The keys of what is covered. A metric has its series' key. */
export const COVERED = { replies: "replies", scores: "scores", categories: "categories" };

/** All of a window's coverages, by key. */
export function allCoverages(totals: Totals, sampling: ByArm<number>): Map<string, Figure | null> {
  const coverages = new Map([
    [COVERED.replies, replyCoverage(totals)],
    [COVERED.scores, scoreCoverage(totals, sampling).coverage],
    [COVERED.categories, categoryCoverage(totals)],
  ]);
  for (const [key, series] of Object.entries(totals.series)) {
    if (partsOfSeriesKey(key).kind === "metric") coverages.set(key, valueCoverage(series, totals, sampling));
  }
  return coverages;
}

/** Of each arm's assignments, those whose replies were reported. More than all is no gap: one assignment may serve a whole thread. */
export function reportedShares({ arms, pairs }: Totals): ByArm<Share> {
  return byArm((arm) => ({
    count: Math.min(arms[arm].reported + (pairs?.lone[arm] ?? 0), arms[arm].assigned),
    of: arms[arm].assigned,
  }));
}

export function replyCoverage(totals: Totals): Figure | null {
  return measureCoverage(reportedShares(totals), SAME_RATE, repliesPerSubject(totals));
}

/** Of each arm's replies that did not fail, those that have a score. */
export function judgedShares(totals: Totals): ByArm<Share> {
  // A half's score counts only beside the other's, which would hide that one arm's are missing.
  if (totals.pairs) return sampledShares(totals);
  // A second judge may sample in another way, so only the leading judge's share is tested.
  const leader = leadingJudge(totals);
  return byArm((arm) => {
    const { judged, reported, failed, reportedAndJudged } = totals.arms[arm];
    const leadersPart = Math.min(1, (leader?.count[arm] ?? 0) / Math.max(1, judged));
    const replies = reported - failed;
    return { count: Math.min(replies, reportedAndJudged * leadersPart), of: replies };
  });
}

function sampledShares({ arms }: Totals): ByArm<Share> {
  return byArm((arm) => ({ count: arms[arm].sampledAndJudged, of: arms[arm].sampled }));
}

export interface ScoreCoverage {
  coverage: Figure | null;
  /** The judge seems to follow the asked rates by a chance of its own, which leaves a test little power. */
  isNoisy: boolean;
}

/** A judge may follow the rates that were asked for, or judge both arms at one rate. */
export function scoreCoverage(totals: Totals, sampling: ByArm<number>): ScoreCoverage {
  const judged = judgedShares(totals);
  // Where the judge uses `isSampled`, it is known reply by reply which scores are due.
  const inSample = sampledShares(totals);
  const usesIsSampled = ARMS.some((arm) => rateOf(inSample[arm]) > 2 * rateOf(judged[arm]));
  const asAsked = usesIsSampled ? measureCoverage(inSample, SAME_RATE) : measureCoverage(judged, sampling);
  const coverage = closestFit(measureCoverage(judged, SAME_RATE), asAsked);
  const ratesDiffer = sampling.baseline !== sampling.canary;
  return { coverage, isNoisy: ratesDiffer && !usesIsSampled && coverage === asAsked };
}

export function rateOf({ count, of }: Share): number {
  return of > 0 ? count / of : 0;
}

/** Of each arm's replies that did not fail, those that have a value of a metric. */
export function valueShares({ sent, lost }: Series, { arms }: Totals): ByArm<Share> {
  return byArm((arm) => {
    const { reported, failed, judged } = arms[arm];
    const replies = Math.max(reported - failed, judged);
    return { count: Math.min(replies, sent[arm] - lost[arm]), of: replies };
  });
}

/** A metric may come with every reply, or from a judge that follows the asked rates. */
export function valueCoverage(series: Series, totals: Totals, sampling: ByArm<number>): Figure | null {
  const shares = valueShares(series, totals);
  const repeats = repliesPerSubject(totals);
  return closestFit(measureCoverage(shares, SAME_RATE, repeats), measureCoverage(shares, sampling, repeats));
}

/** Of each arm's judged replies, those that have a category. */
export function labelledShares({ categories, arms }: Totals): ByArm<Share> {
  return byArm((arm) => ({ count: sum(categories.map(({ count }) => count[arm])), of: arms[arm].judged }));
}

export function categoryCoverage(totals: Totals): Figure | null {
  return measureCoverage(labelledShares(totals), SAME_RATE, repliesPerSubject(totals));
}

function repliesPerSubject({ arms, reach }: Totals): number {
  const replies = sum(ARMS.map((arm) => Math.max(arms[arm].reported, arms[arm].judged)));
  const subjects = reach.baseline + reach.canary;
  return subjects > 0 ? Math.max(1, replies / subjects) : 1;
}
