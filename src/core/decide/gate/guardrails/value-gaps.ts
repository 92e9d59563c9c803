import { type ByArm, byArm } from "../../split/split.ts";
import { findGap } from "../coverage.ts";
import { type Share, sharesDifferP } from "../distributions.ts";
import type { EarlierSteps } from "../earlier-steps.ts";
import { formatShare } from "../format.ts";
import type { Series, Totals } from "../totals.ts";
import { COVERED, categoryCoverage, labelledShares, valueCoverage, valueShares } from "../window-coverage.ts";
import { listCells } from "./averages.ts";
import { partsOfSeriesKey } from "./series-key.ts";

const TEST = { tolerated: 0.05, alpha: 1e-5 };
/** Where a provider's answer lacks these, its SDK or a price table gives zero. */
const ZERO_IF_UNKNOWN = ["cost", "tokens"];

/** Values of a guarded figure that one arm lacks. */
export interface ValueGap {
  description: string;
  missingShare: ByArm<number>;
}

interface Counted {
  totals: Totals;
  earlier: EarlierSteps;
}

export function findMetricGap(
  key: string,
  { totals, earlier }: Counted,
  sampling: ByArm<number>,
): ValueGap | null {
  const series = totals.series[key];
  if (!series) return null;
  const { name } = partsOfSeriesKey(key);
  const missingShare = findGap(valueCoverage(series, totals, sampling), earlier.coverage[key], TEST);
  if (missingShare) return { missingShare, description: describe(name, "", valueShares(series, totals)) };
  if (!ZERO_IF_UNKNOWN.includes(name) || !isZeroOnCanaryAlone(series)) return null;
  return {
    missingShare: byArm(() => 0),
    description: `${name} is always 0 on the canary, and not on the baseline`,
  };
}

export function findCategoryGap({ totals, earlier }: Counted): ValueGap | null {
  const missingShare = findGap(categoryCoverage(totals), earlier.coverage[COVERED.categories], TEST);
  return (
    missingShare && { missingShare, description: describe("a category", "judged ", labelledShares(totals)) }
  );
}

function describe(what: string, which: string, { baseline, canary }: ByArm<Share>): string {
  return `${what} came for ${formatShare(canary)} of the canary's ${which}replies and ${formatShare(baseline)} of the baseline's`;
}

function isZeroOnCanaryAlone(series: Series): boolean {
  const { baseline, canary } = byArm((arm): Share => {
    const subjects = { count: 0, of: 0 };
    for (const { level, cell } of listCells(series.cells[arm])) {
      subjects.of += cell[0];
      if (level !== 0) subjects.count += cell[0];
    }
    return subjects;
  });
  return canary.count === 0 && sharesDifferP(baseline, canary) < TEST.alpha;
}
