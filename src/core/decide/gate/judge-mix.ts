import { sum } from "simple-statistics";
import { type ByArm, byArm } from "../split/split.ts";
import { normalTail, type Share, sharesDifferP } from "./distributions.ts";
import { information } from "./figure.ts";
import type { Breakdown, Totals } from "./totals.ts";

// Judges differ in how high they score. Where the arms were scored by different mixes of judges,
// their plain averages differ even if the variants are equal.

const LOPSIDED_GAP = 0.1;
const LOPSIDED_ALPHA = 0.001;
/** Comparing judge by judge does no harm, so it starts on weaker evidence than a hold does. */
const MIX_ALPHA = 0.05;
/** A judge that samples in its own way may be this far off what that way would give. */
const TOLERATED_FACTOR = 1.25;

/** What comparing judge by judge does to the plain comparison. */
export interface MixCorrection {
  /** To add to each arm's mean. */
  shift: ByArm<number>;
  /** To multiply the variances by, since a judge tells little where it scored few in one arm. */
  varianceFactor: number;
}

export function sharesOf({ count }: Breakdown, { arms }: Totals): ByArm<Share> {
  return byArm((arm) => ({ count: count[arm], of: arms[arm].judged }));
}

/** The judge that scored the most of both arms. */
export function leadingJudge(totals: Totals): Breakdown | undefined {
  const smallerShare = (judge: Breakdown): number => {
    const { baseline, canary } = sharesOf(judge, totals);
    return Math.min(baseline.count / baseline.of, canary.count / canary.of);
  };
  const byName = totals.judges.toSorted((left, right) => (left.name < right.name ? -1 : 1));
  return byName.sort((left, right) => smallerShare(right) - smallerShare(left))[0];
}

/** The judges whose share of the scores differs between the arms in a way that sampling does not explain. */
export function lopsidedJudges(totals: Totals, sampling: ByArm<number>): Breakdown[] {
  const leader = leadingJudge(totals);
  return totals.judges.filter((judge) => {
    if (!leader || judge === leader) return false;
    const { baseline, canary } = sharesOf(judge, totals);
    const gap = Math.abs(baseline.count / baseline.of - canary.count / canary.of);
    const differs = gap > LOPSIDED_GAP && sharesDifferP(baseline, canary) < LOPSIDED_ALPHA;
    return differs && !samplesAnotherWay(judge, leader, sampling);
  });
}

/** Whether the counts are those of two judges of which one follows the asked rates, and one a flat rate. */
function samplesAnotherWay(judge: Breakdown, leader: Breakdown, sampling: ByArm<number>): boolean {
  // Adding 0.5 keeps a count of zero out of the logarithm.
  const counts = byArm((arm) => judge.count[arm] + 0.5);
  const leading = byArm((arm) => leader.count[arm] + 0.5);
  const observed = Math.log(counts.canary / leading.canary) - Math.log(counts.baseline / leading.baseline);
  const expected = Math.log(sampling.canary / sampling.baseline);
  if (expected === 0 || judge.count.baseline === 0 || judge.count.canary === 0) return false;
  const distance = Math.abs(Math.abs(observed) - Math.abs(expected));
  const se = Math.sqrt(1 / counts.canary + 1 / counts.baseline + 1 / leading.canary + 1 / leading.baseline);
  return distance < Math.log(TOLERATED_FACTOR) || 2 * normalTail(distance / se) >= LOPSIDED_ALPHA;
}

/** Null while both arms have the same mix of judges. The factor is infinite if no judge scored both. */
export function correctForMix(totals: Totals, sampling: ByArm<number>): MixCorrection | null {
  const { judges, arms } = totals;
  const mixDiffers = judges.some((judge) => {
    const { baseline, canary } = sharesOf(judge, totals);
    return sharesDifferP(baseline, canary) < MIX_ALPHA / judges.length;
  });
  if (!mixDiffers) return null;

  // What a lopsided judge left out was not left out by chance, so its scores are not used.
  const lopsided = lopsidedJudges(totals, sampling);
  const shared = judges.filter((judge) => !lopsided.includes(judge) && information(judge.count) > 0);
  const total = sum(shared.map(({ count }) => information(count)));
  if (total === 0) return { shift: byArm(() => 0), varianceFactor: Infinity };
  const shift = byArm((arm) => {
    const weighted = shared.map((judge) => (information(judge.count) * judge.sum[arm]) / judge.count[arm]);
    return sum(weighted) / total - arms[arm].sum / arms[arm].judged;
  });
  return { shift, varianceFactor: Math.max(1, information(byArm((arm) => arms[arm].judged)) / total) };
}
