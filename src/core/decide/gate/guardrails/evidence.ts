import type { Policy } from "../../policy/policy.ts";
import type { ByArm } from "../../split/split.ts";
import { estimateByRule } from "../compare.ts";
import { correctForMix } from "../judge-mix.ts";
import type { Totals } from "../totals.ts";
import { type CategoryMix, withCategories } from "./category-mix.ts";
import { addEstimates, estimateCountedSeries, type SeriesEstimate } from "./estimate.ts";
import { type LargeHistory, withLargeSubjects } from "./large-subjects.ts";
import { estimateScoreWeights } from "./score-weights.ts";

/** What guardrails are read from, over some steps. */
export interface GuardrailEvidence {
  series: Record<string, SeriesEstimate>;
  namesIssues: boolean;
  large: LargeHistory[];
  mix: CategoryMix;
}

export function noGuardrailEvidence(): GuardrailEvidence {
  return { series: {}, namesIssues: false, large: [], mix: { weight: 0, categories: {} } };
}

/** The evidence with one more window in it, and that window's own estimate of each series. */
export function withWindow(
  earlier: GuardrailEvidence,
  totals: Totals,
  sampling: ByArm<number>,
  policy: Policy,
): { pooled: GuardrailEvidence; current: Map<string, SeriesEstimate | null> } {
  const correction = correctForMix(totals, sampling);
  const current = new Map([
    ...estimateCountedSeries(totals, correction),
    ...estimateScoreWeights(totals, correction, policy),
  ]);
  const series = { ...earlier.series };
  for (const [key, estimate] of current) {
    const added = addEstimates(series[key], estimate);
    if (added) series[key] = added;
  }
  const pooled = {
    series,
    namesIssues: earlier.namesIssues || totals.namesIssues,
    large: withLargeSubjects(earlier.large, totals, estimateByRule(totals, sampling, correction), correction),
    mix: withCategories(earlier.mix, totals, correction),
  };
  return { pooled, current };
}
