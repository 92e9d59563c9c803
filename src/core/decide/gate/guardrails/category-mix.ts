import { sum } from "simple-statistics";
import type { Policy } from "../../policy/policy.ts";
import { directionOf, fromFraction } from "../../policy/scale.ts";
import { ARMS, type ByArm, byArm } from "../../split/split.ts";
import { logMeanExp, type Share } from "../distributions.ts";
import { addByArm, information } from "../figure.ts";
import { formatShare } from "../format.ts";
import type { MixCorrection } from "../judge-mix.ts";
import { addLogRatios, logLikelihoodRatios } from "../odds.ts";
import type { Totals } from "../totals.ts";
import { listCells } from "./averages.ts";
import { partsOfSeriesKey, seriesKey } from "./series-key.ts";

// A team's own labels may come from the reply. A variant then moves replies between categories, and a category's
// two averages are not of the same requests.

export const CATEGORY_MIX = seriesKey("category", "(mix)");

/** The share of the gate's `alpha` at which the mix clearly differs. */
const ALPHA_SHARE = 0.2;
/** A category may have shifted once that is twice as likely as not: at about two standard errors. */
const SUSPECT_EVIDENCE = Math.log(2);
const NAMED_AT_MOST = 4;

/** The log likelihood ratios that a category is commoner on one arm. */
interface Lean {
  byReplies: number[];
  /** A few busy subjects with a favourite category move the share of the replies, and not this. */
  bySubjects: number[];
}

/** One category over the steps so far. Shares and points are weighted sums, so that steps add up. */
interface CategoryShare {
  shares: ByArm<number>;
  /** Its share, times its average score. */
  points: ByArm<number>;
  commonerOn: ByArm<Lean>;
}

export interface CategoryMix {
  weight: number;
  /** By series key. */
  categories: Record<string, CategoryShare>;
}

export function withCategories(
  earlier: CategoryMix,
  totals: Totals,
  correction: MixCorrection | null,
): CategoryMix {
  const counted = Object.entries(totals.series)
    .filter(([key]) => partsOfSeriesKey(key).kind === "category")
    .map(([key, series]) => {
      const cells = byArm((arm) => listCells(series.cells[arm]).map(({ cell }) => cell));
      const total = (field: number): ByArm<number> =>
        byArm((arm) => sum(cells[arm].map((cell) => cell[field] as number)));
      return { key, subjects: total(0), replies: total(3), sums: total(4) };
    });
  const all = (field: "subjects" | "replies"): ByArm<number> =>
    byArm((arm) => sum(counted.map((one) => one[field][arm])));
  const allSubjects = all("subjects");
  const allReplies = all("replies");
  const weight = information(allReplies);
  if (weight === 0) return earlier;

  const categories = { ...earlier.categories };
  for (const { key, subjects, replies, sums } of counted) {
    const ofReplies = byArm((arm): Share => ({ count: replies[arm], of: allReplies[arm] }));
    const ofSubjects = byArm((arm): Share => ({ count: subjects[arm], of: allSubjects[arm] }));
    const before = categories[key];
    const shares = byArm((arm) => (weight * replies[arm]) / allReplies[arm]);
    const points = byArm(
      (arm) => (weight * sums[arm]) / allReplies[arm] + shares[arm] * (correction?.shift[arm] ?? 0),
    );
    categories[key] = {
      shares: before ? addByArm(before.shares, shares) : shares,
      points: before ? addByArm(before.points, points) : points,
      commonerOn: byArm((arm) => {
        const lean = (table: ByArm<Share>): number[] =>
          logLikelihoodRatios(arm === "canary" ? table : { baseline: table.canary, canary: table.baseline });
        return {
          byReplies: addLogRatios(before?.commonerOn[arm].byReplies, lean(ofReplies)),
          bySubjects: addLogRatios(before?.commonerOn[arm].bySubjects, lean(ofSubjects)),
        };
      }),
    };
  }
  return { weight: earlier.weight + weight, categories };
}

/** The replies that seem to have changed their category. */
export interface MixShift {
  /** Their average where they came from, and where the worst of them went. */
  means: ByArm<number>;
  description: string;
}

export interface MixReading {
  /** Null unless the mix clearly differs. */
  shift: MixShift | null;
  /** The keys of the categories whose own share may differ. */
  suspects: string[];
}

export function readCategoryMix({ weight, categories }: CategoryMix, { gate, scale }: Policy): MixReading {
  const all = Object.entries(categories).map(([key, category]) => ({
    key,
    ...category,
    evidence: byArm((arm) => {
      const { byReplies, bySubjects } = category.commonerOn[arm];
      return Math.min(logMeanExp(byReplies), logMeanExp(bySubjects));
    }),
  }));
  const strengthOf = ({ evidence }: (typeof all)[number]): number =>
    Math.max(evidence.baseline, evidence.canary);
  // It takes little doubt to keep a category from blaming the canary, so the share of the replies is enough for that.
  const suspects = all
    .filter(({ commonerOn }) => ARMS.some((arm) => logMeanExp(commonerOn[arm].byReplies) >= SUSPECT_EVIDENCE))
    .map(({ key }) => key);
  const needed = Math.log((ARMS.length * all.length) / (ALPHA_SHARE * gate.alpha));
  if (!all.some((one) => strengthOf(one) >= needed)) return { shift: null, suspects };

  // Among many categories, some are suspects by chance. Those that take part have half of the evidence needed.
  const moved = all
    .filter((one) => strengthOf(one) >= needed / 2)
    .sort((left, right) => strengthOf(right) - strengthOf(left));
  const lost = moved.filter(({ evidence }) => evidence.baseline > evidence.canary);
  const gained = moved.filter(({ evidence }) => evidence.canary > evidence.baseline);
  const meanOfMoved = (some: CategoryShare[]): number => {
    const change = (field: "points" | "shares"): number =>
      sum(some.map((one) => one[field].canary - one[field].baseline));
    return Math.min(scale.max, Math.max(scale.min, change("points") / change("shares")));
  };
  const usualMean = sum(all.map(({ points }) => points.baseline)) / weight;
  const [worstGained] = gained
    .map((one) => meanOfMoved([one]))
    .sort((left, right) => directionOf(scale) * (left - right));
  const means = {
    baseline: lost.length > 0 ? meanOfMoved(lost) : usualMean,
    // Replies that went nobody knows where may score anything.
    canary: worstGained ?? fromFraction(0, scale),
  };

  const share = (weighted: number): string => formatShare({ count: weighted, of: weight });
  const description = moved
    .slice(0, NAMED_AT_MOST)
    .map(
      ({ key, shares }) =>
        `${partsOfSeriesKey(key).name} ${share(shares.canary)} against ${share(shares.baseline)}`,
    )
    .join(", ");
  return { shift: { means, description }, suspects };
}
