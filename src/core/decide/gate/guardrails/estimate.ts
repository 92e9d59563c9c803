import { ARMS, type ByArm, byArm } from "../../split/split.ts";
import { pooledVariance } from "../difference.ts";
import { addByArm, addFigures, type Figure, information, toFigure } from "../figure.ts";
import type { MixCorrection } from "../judge-mix.ts";
import { type Series, type Totals, zeroByArm } from "../totals.ts";
import {
  cappedSums,
  type LevelledCell,
  listCells,
  plainAverage,
  type Range,
  usualRange,
  varianceOf,
  withoutLoneExtremes,
} from "./averages.ts";
import { estimatePercentile } from "./percentile.ts";
import { partsOfSeriesKey, type SeriesKind } from "./series-key.ts";
import { countLevels, type LevelCounts } from "./thresholds.ts";

/** The two arms of a series. Estimates of separate steps add up. */
export interface SeriesEstimate {
  subjects: ByArm<number>;
  /** Fewer, where a few subjects have most of the weight. */
  effectiveSubjects: ByArm<number>;
  /** The average of all values: what is paid, and what people are shown. */
  plain: Figure;
  /** A metric's plain average, but for each arm's most extreme subject, which could hide a harm. */
  trimmed?: Figure;
  /** Each subject once, and a metric's extremes capped: what a test can trust. */
  capped: Figure;
  /** Of the difference in `capped` if the arms were alike, times its weight squared. */
  varianceIfAlike: number;
  p95?: Figure;
  levels: LevelCounts[];
  /** A metric's, but for its extremes. */
  range?: Range;
}

/** What it takes to compare two arms that were scored by different mixes of judges. */
interface MixAdjustment {
  /** To add to each arm's mean. */
  shift: ByArm<number>;
  /** The share of each arm that could have had a value other than 0. */
  coverage: ByArm<number>;
}

const NO_ADJUSTMENT: MixAdjustment = { shift: zeroByArm(), coverage: { baseline: 1, canary: 1 } };

/** A window's estimate of each series that it has counted. One is null until each arm has two subjects. */
export function estimateCountedSeries(
  totals: Totals,
  correction: MixCorrection | null,
): Map<string, SeriesEstimate | null> {
  const estimates = new Map<string, SeriesEstimate | null>();
  for (const [key, series] of Object.entries(totals.series)) {
    const { kind } = partsOfSeriesKey(key);
    const adjustment = { ...NO_ADJUSTMENT };
    if (correction && kind === "category") adjustment.shift = correction.shift;
    if (correction && series.namedBy) adjustment.coverage = coverageOf(series.namedBy, totals);
    estimates.set(key, estimateSeries(series, kind, adjustment));
  }
  return estimates;
}

/** An issue shows only on the replies that a judge who names it has seen. */
function coverageOf(namedBy: string[], { judges, arms }: Totals): ByArm<number> {
  const naming = judges.filter(({ name }) => namedBy.includes(name));
  return byArm(
    (arm) => Math.max(0, ...naming.map(({ count }) => count[arm])) / Math.max(1, arms[arm].judged),
  );
}

function estimateSeries(
  series: Series,
  kind: SeriesKind,
  { shift, coverage }: MixAdjustment,
): SeriesEstimate | null {
  const cells = byArm((arm) => listCells(series.cells[arm]));
  const range = kind === "metric" ? joinRanges(usualRange(cells.baseline), usualRange(cells.canary)) : null;
  const sums = byArm((arm) => {
    const all = cappedSums(cells[arm], range);
    return { ...all, subjects: Math.round(all.subjects * coverage[arm]) };
  });
  const subjects = byArm((arm) => sums[arm].subjects);
  if (ARMS.some((arm) => subjects[arm] < 2)) return null;

  const weight = information(subjects);
  const averages = byArm((arm) => plainAverage(cells[arm]));
  const variances = byArm((arm) => varianceOf(sums[arm]) / subjects[arm]);
  // Few values can be equal within each arm by chance, so the spread of both arms together is a floor.
  const together = {
    subjects: subjects.baseline + subjects.canary,
    sum: sums.baseline.sum + sums.canary.sum,
    sumOfSquares: sums.baseline.sumOfSquares + sums.canary.sumOfSquares,
  };
  const floor = varianceOf(together) / information(byArm((arm) => averages[arm].values * coverage[arm]));
  return {
    subjects,
    effectiveSubjects: subjects,
    plain: toFigure(
      weight,
      byArm((arm) => averages[arm].mean / coverage[arm] + shift[arm]),
      byArm((arm) => averages[arm].variance / coverage[arm] ** 2),
    ),
    trimmed: kind === "metric" ? estimateTrimmed(cells, weight) : undefined,
    capped: toFigure(
      weight,
      byArm((arm) => sums[arm].sum / subjects[arm] + shift[arm]),
      variances,
    ),
    varianceIfAlike: weight ** 2 * Math.max(floor, pooledVariance({ variances, subjects })),
    p95: series.histograms && estimatePercentile(series.histograms, subjects, weight),
    levels: kind === "metric" ? countLevels(series) : [],
    range: range ?? undefined,
  };
}

function estimateTrimmed(cells: ByArm<LevelledCell[]>, weight: number): Figure {
  const averages = byArm((arm) => plainAverage(withoutLoneExtremes(cells[arm])));
  return toFigure(
    weight,
    byArm((arm) => averages[arm].mean),
    byArm((arm) => averages[arm].variance),
  );
}

function joinRanges(left: Range, right: Range): Range {
  return { low: Math.min(left.low, right.low), high: Math.max(left.high, right.high) };
}

export function addEstimates(
  left: SeriesEstimate | undefined,
  right: SeriesEstimate | null,
): SeriesEstimate | null {
  if (!left || !right) return left ?? right;
  return {
    subjects: addByArm(left.subjects, right.subjects),
    effectiveSubjects: addByArm(left.effectiveSubjects, right.effectiveSubjects),
    plain: addFigures(left.plain, right.plain),
    trimmed: right.trimmed ? addFigures(left.trimmed, right.trimmed) : left.trimmed,
    capped: addFigures(left.capped, right.capped),
    varianceIfAlike: left.varianceIfAlike + right.varianceIfAlike,
    p95: right.p95 ? addFigures(left.p95, right.p95) : left.p95,
    levels: [...left.levels, ...right.levels],
    range: left.range && right.range ? joinRanges(left.range, right.range) : (left.range ?? right.range),
  };
}
