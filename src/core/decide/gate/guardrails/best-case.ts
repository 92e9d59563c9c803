import type { Scale } from "../../policy/policy.ts";
import { ARMS, type ByArm, byArm } from "../../split/split.ts";
import type { Totals } from "../totals.ts";
import type { Range } from "./averages.ts";
import type { SeriesEstimate } from "./estimate.ts";
import { partsOfSeriesKey } from "./series-key.ts";

/** What a flaw in the evidence may have hidden. */
export interface Loss {
  /** The share of each arm's scores. */
  missingShare?: ByArm<number>;
  /** Set when whole replies are missing, and their metrics with them. */
  missesReplies?: true;
  /** Set when only these judges' scores are missing. */
  judges?: string[];
}

/** The share of a series' own values that the losses may have taken. They can be of the same replies, so the largest counts. */
export function missingFrom(key: string, losses: Loss[], totals: Totals): ByArm<number> {
  const { kind, name } = partsOfSeriesKey(key);
  const series = totals.series[key];
  const touches = ({ missesReplies, judges }: Loss): boolean => {
    if (kind === "metric") return missesReplies === true;
    if (!judges) return true;
    // Averages over all judges already leave out one that scored the arms unevenly.
    const ownJudges = kind === "judge" ? [name] : (series?.namedBy ?? []);
    return ownJudges.some((judge) => judges.includes(judge));
  };
  return byArm((arm) => {
    const missing = Math.max(
      0,
      ...losses.filter(touches).map(({ missingShare }) => missingShare?.[arm] ?? 0),
    );
    if (kind !== "category" || missing === 0) return missing;
    // All that is missing may be of this one category.
    const share = (series?.sent[arm] ?? 0) / Math.max(1, totals.arms[arm].judged);
    return missing / (missing + share * (1 - missing));
  });
}

/** The values that a missing one could have had. A metric has no scale, so the range of those that came stands in. */
export function rangeOf(key: string, estimate: SeriesEstimate, scale: Scale): Range {
  const { kind } = partsOfSeriesKey(key);
  if (kind === "issue") return { low: 0, high: 1 };
  if (kind === "metric") return estimate.range ?? { low: 0, high: 0 };
  return { low: scale.min, high: scale.max };
}

/** The means as they would be if all that is missing were at the best end for the canary, and the worst for the baseline. */
export function bestCaseMeans(
  means: ByArm<number>,
  missing: ByArm<number>,
  { low, high }: Range,
  direction: 1 | -1,
): ByArm<number> {
  return byArm((arm) => {
    const isHighFavourable = (arm === "canary") === (direction === 1);
    const favourable = isHighFavourable ? Math.max(high, means[arm]) : Math.min(low, means[arm]);
    return means[arm] + missing[arm] * (favourable - means[arm]);
  });
}

export function isAnyMissing(missing: ByArm<number>): boolean {
  return ARMS.some((arm) => missing[arm] > 0);
}
