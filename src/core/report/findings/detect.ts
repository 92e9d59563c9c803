import { min } from "simple-statistics";
import { type FindingKey, partsOf, poorKey } from "./finding-key.ts";
import { type Measure, measure, pool, rateOf, riseP, talliesOf } from "./measure.ts";
import { timeOfRise } from "./onset.ts";
import type { Period } from "./traffic-summary.ts";

/** A rate counts as above the usual one from this ratio on. */
export const RISE = 1.5;
/** A finding must affect this many subjects to stand out. */
export const MIN_SUBJECTS = 5;
/** Strict, since some hundred finding keys of every agent are tested each night, each from several starting days. */
export const RISE_ALPHA = 1e-5;

export interface Detection {
  today: Measure;
  /** The time before it rose or, if it has not, all that is known before today. */
  before: Measure;
  hasRisen: boolean;
  /** Whether it is a fault to act on. Some poor verdicts are normal, so those must have risen; errors need not. */
  standsOut: boolean;
  /** Null for poor verdicts at their usual rate. */
  beganAt: number | null;
}

/**
 * Looks for a rise in one finding key's history, newest period first. Pooling the days since the likeliest
 * onset finds slow rises too.
 */
export function detect(history: [Period, ...Period[]], findingKey: FindingKey): Detection {
  const measures = history.map(({ summary }) => measure(summary, findingKey));
  const today = measures[0] as Measure;
  const [onset] = measures
    .map((_, index) => {
      const since = pool(measures.slice(0, index + 1));
      const earlier = pool(measures.slice(index + 1));
      const isNewCategory = earlier.checked === 0 && Number(measures[index]?.checked) > 0;
      const before = isNewCategory ? inOtherCategories(history.slice(index + 1), findingKey) : earlier;
      return { index, since, before, p: riseP(since, before) };
    })
    .filter(({ before, p }) => p < RISE_ALPHA && rateOf(today) >= RISE * rateOf(before))
    .sort((left, right) => left.p - right.p);

  const isError = partsOf(findingKey).kind === "error";
  let beganAt: number | null = null;
  if (onset) {
    const rates = {
      usual: rateOf(onset.before),
      risen: Math.max(rateOf(onset.since), RISE * rateOf(onset.before)),
    };
    beganAt = timeOfRise(history.slice(0, onset.index + 2), findingKey, rates);
  } else if (isError) beganAt = firstSeenIn(history.slice(0, unbrokenRun(measures)), findingKey);
  return {
    today,
    before: onset?.before ?? pool(measures.slice(1)),
    hasRisen: onset !== undefined,
    standsOut: today.subjects >= MIN_SUBJECTS && (isError || onset !== undefined),
    beganAt,
  };
}

function firstSeenIn(periods: Period[], findingKey: FindingKey): number | null {
  const times = periods.flatMap(({ summary }) =>
    talliesOf(summary, findingKey).map(({ firstAt }) => firstAt),
  );
  return times.length > 0 ? min(times) : null;
}

/** In how many periods in a row it was seen, going back from the newest. */
function unbrokenRun(measures: Measure[]): number {
  const firstQuiet = measures.findIndex(({ seen }) => seen === 0);
  return firstQuiet < 0 ? measures.length : firstQuiet;
}

/** What is usual for a category that is new: the same issue in the categories that were there before. */
function inOtherCategories(earlier: Period[], findingKey: FindingKey): Measure {
  const parts = partsOf(findingKey);
  if (parts.kind !== "poor") return pool([]);
  const summary = earlier.flatMap((period) => period.summary);
  const names = new Set(summary.flatMap(({ categories }) => [...categories.keys()]));
  return pool([...names].map((name) => measure(summary, poorKey(name, parts.issue ?? ""))));
}
