import type { Policy } from "../../policy/policy.ts";
import { allowForMix } from "./allow-for-mix.ts";
import type { Loss } from "./best-case.ts";
import { readCategoryMix } from "./category-mix.ts";
import { withWindow } from "./evidence.ts";
import { guardrailsByKey } from "./guardrails-by-key.ts";
import { type CountedWindow, readLargeSubjects, readSeries } from "./read-series.ts";
import { type GuardrailReading, rankOf } from "./reading.ts";
import { partsOfSeriesKey } from "./series-key.ts";
import { findCategoryGap, findMetricGap, type ValueGap } from "./value-gaps.ts";

/** The share of the gate's `alpha` that all guardrails together may spend on false trips. */
const ALPHA_SHARE = 0.2;
/** Each guardrail is tested over all steps so far, and in this step alone. */
const TESTS_PER_GUARDRAIL = 2;

/** Every guardrail and every metric, the most pressing first. A harm that the `losses` could explain does not trip. */
export function readGuardrails(
  window: CountedWindow,
  policy: Policy,
  losses: Loss[] = [],
): GuardrailReading[] {
  const { categories, largeSubjects } = policy.guardrails || {};
  const { pooled, current } = withWindow(window.earlier, window.totals, window.sampling, policy);
  const series = [...guardrailsByKey([...current.keys(), ...Object.keys(pooled.series)], policy)];
  const tested = series.filter(([key, guardrail]) => guardrail && current.get(key));
  const alpha = (ALPHA_SHARE * policy.gate.alpha) / (TESTS_PER_GUARDRAIL * Math.max(1, tested.length));
  const input = { window, policy, alpha, pooled, current, losses };

  const categoryGap = categories ? findCategoryGap(window) : null;
  let readings = series.map(([key, guardrail]) => {
    const gap = guardrail ? findGap(key, window, categoryGap) : null;
    return readSeries(key, guardrail, gap, input);
  });
  if (categories) readings = allowForMix(readings, readCategoryMix(pooled.mix, policy), categories, input);
  if (largeSubjects) readings.push(readLargeSubjects(largeSubjects, input));
  return readings.sort(mostPressingFirst);
}

/** Whether one arm lacks a series's values. All categories share one gap. */
function findGap(key: string, window: CountedWindow, categoryGap: ValueGap | null): ValueGap | null {
  const { kind } = partsOfSeriesKey(key);
  if (kind === "metric") return findMetricGap(key, window, window.sampling);
  return kind === "category" ? categoryGap : null;
}

function mostPressingFirst(left: GuardrailReading, right: GuardrailReading): number {
  if (rankOf(left.state) !== rankOf(right.state)) return rankOf(left.state) - rankOf(right.state);
  return left.key < right.key ? -1 : 1;
}
