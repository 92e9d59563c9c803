import { ARMS, type ByArm, byArm } from "../../split/split.ts";
import { type Figure, toFigure } from "../figure.ts";
import type { Histogram } from "../totals.ts";

const PERCENTILE = 0.95;
/** Buckets are 9% wide. Bucket 0 has all values from zero down. */
const BUCKETS_PER_DOUBLING = 8;
const BUCKET_OF_ONE = 512;
/** As a share of a value, how far the middle of its bucket is from it, as a standard deviation. */
const BUCKET_ERROR = 0.025;

/** Adds a value in place or, with a sign of -1, takes it out. */
export function countInHistogram(histogram: Histogram, value: number, sign: 1 | -1): void {
  const bucket =
    value > 0 ? Math.max(1, BUCKET_OF_ONE + Math.round(BUCKETS_PER_DOUBLING * Math.log2(value))) : 0;
  const count = (histogram[bucket] ?? 0) + sign;
  if (count === 0) delete histogram[bucket];
  else histogram[bucket] = count;
}

/** The 95th percentile of each arm's values. There is none while the baseline's is zero, of which no ratio can be taken. */
export function estimatePercentile(
  histograms: ByArm<Histogram>,
  subjects: ByArm<number>,
  weight: number,
): Figure | undefined {
  // Integer keys are listed in ascending order.
  const buckets = byArm((arm) => Object.entries(histograms[arm]));
  if (ARMS.some((arm) => buckets[arm].length === 0)) return undefined;
  const values = byArm((arm) => quantile(buckets[arm], PERCENTILE));
  if (values.baseline === 0) return undefined;
  const variances = byArm((arm) => {
    // The standard error of the share that lies below, carried over to the values.
    const se = Math.sqrt((PERCENTILE * (1 - PERCENTILE)) / subjects[arm]);
    const width = quantile(buckets[arm], PERCENTILE + se) - quantile(buckets[arm], PERCENTILE - se);
    return (width / 2) ** 2 + (BUCKET_ERROR * values[arm]) ** 2;
  });
  return toFigure(weight, values, variances);
}

function quantile(buckets: [bucket: string, count: number][], share: number): number {
  let left = Math.min(1, share) * buckets.reduce((total, [, count]) => total + count, 0);
  for (const [bucket, count] of buckets) {
    left -= count;
    if (left > 0) continue;
    return bucket === "0" ? 0 : 2 ** ((Number(bucket) - BUCKET_OF_ONE) / BUCKETS_PER_DOUBLING);
  }
  return 0;
}
