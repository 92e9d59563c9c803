import jStat from "jstat";
import { sum } from "simple-statistics";
import { type FindingKey, partsOf, talliedKeys } from "./finding-key.ts";
import type { Sums, Tally, TrafficGroup, TrafficSummary } from "./traffic-summary.ts";

/** How often a finding key occurred. Measures of separate periods add up. */
export interface Measure {
  seen: number;
  subjects: number;
  /** The replies that were looked at: the judged ones of its category, or all for an error. */
  checked: number;
  /** `seen` and `checked`, corrected for sampling. */
  estimate: number;
  of: number;
  /** Kish's effective sample size: `seen` as independent cases, given subjects' repeats and uneven sampling. */
  evidence: number;
}

/** How many replies each judged one stands for. */
function samplingWeight({ represented, scores }: TrafficGroup): number {
  return scores.count === 0 ? 0 : represented / scores.count;
}

/** The finding key's tallies in the traffic groups, with the replies that each case stands for. */
export function talliesOf(summary: TrafficSummary, findingKey: FindingKey): (Tally & { weight: number })[] {
  const isSampled = partsOf(findingKey).kind === "poor";
  const tallies: (Tally & { weight: number })[] = [];
  for (const key of talliedKeys(findingKey)) {
    for (const group of summary) {
      const tally = group.tallies.get(key);
      if (tally) tallies.push({ ...tally, weight: isSampled ? samplingWeight(group) : 1 });
    }
  }
  return tallies;
}

/** The variant that has the most of what `amountIn` counts. */
export function leadingVariant(
  summary: TrafficSummary,
  amountIn: (groups: TrafficSummary) => number,
): string {
  const amounts = [...new Set(summary.map(({ variant }) => variant))].map((variant) => ({
    variant,
    amount: amountIn(summary.filter((group) => group.variant === variant)),
  }));
  return amounts.sort((left, right) => right.amount - left.amount)[0]?.variant ?? "";
}

/** Of a key's clusters, the one that occurred most. */
export function leadingKey(summary: TrafficSummary, findingKey: FindingKey): FindingKey {
  const counts = talliedKeys(findingKey).map((key) => ({ key, seen: measure(summary, key).seen }));
  return counts.sort((left, right) => right.seen - left.seen)[0]?.key ?? findingKey;
}

export function measure(summary: TrafficSummary, findingKey: FindingKey): Measure {
  const parts = partsOf(findingKey);
  // A verdict's rate is within its category, so a shift in what users ask for is no rise.
  const checkedIn = ({ replies, scores, categories }: TrafficGroup): number => {
    if (parts.kind === "error") return replies;
    return parts.category === undefined ? scores.count : (categories.get(parts.category)?.count ?? 0);
  };
  const tallies = talliesOf(summary, findingKey);
  const seen = sum(tallies.map(({ count }) => count));
  const subjects = sum(tallies.map((tally) => tally.subjects));
  const estimate = sum(tallies.map(({ count, weight }) => count * weight));
  const squares = sum(tallies.map((tally) => tally.squares * tally.weight ** 2));
  return {
    seen,
    subjects,
    checked: sum(summary.map(checkedIn)),
    estimate,
    of: sum(summary.map((group) => checkedIn(group) * (parts.kind === "poor" ? samplingWeight(group) : 1))),
    evidence: seen === 0 ? 0 : estimate ** 2 / squares,
  };
}

export function pool(measures: Measure[]): Measure {
  const total = (field: keyof Measure): number => sum(measures.map((period) => period[field]));
  return {
    seen: total("seen"),
    subjects: total("subjects"),
    checked: total("checked"),
    estimate: total("estimate"),
    of: total("of"),
    evidence: total("evidence"),
  };
}

export function rateOf({ estimate, of }: Measure): number {
  return of === 0 ? 0 : estimate / of;
}

/** The chance of so large a share of the cases falling in `later`, if both periods have the same rate. */
export function riseP(later: Measure, earlier: Measure): number {
  if (later.evidence === 0 || earlier.checked === 0) return 1;
  const exposure = (period: Measure): number =>
    period.evidence > 0 ? period.evidence / rateOf(period) : period.checked;
  const share = exposure(later) / (exposure(later) + exposure(earlier));
  return jStat.ibeta(share, later.evidence, earlier.evidence + 1);
}

export interface Average {
  judged: number;
  mean: number;
  se: number;
}

/** The average score of all replies, or of one category's, corrected for sampling. */
export function average(summary: TrafficSummary, category?: string): Average | null {
  const parts = summary.flatMap((group) => {
    const sums = category === undefined ? group.scores : group.categories.get(category);
    return sums ? { ...sums, weight: samplingWeight(group) } : [];
  });
  const weighted = (field: keyof Sums, power = 1): number =>
    sum(parts.map((part) => part[field] * part.weight ** power));
  const replies = weighted("count");
  if (replies === 0) return null;
  const mean = weighted("sum") / replies;
  const variance = Math.max(0, weighted("squares") / replies - mean ** 2);
  return { judged: weighted("count", 0), mean, se: Math.sqrt(variance * weighted("count", 2)) / replies };
}
