/** How many scores took how long to arrive after their reply was served, in buckets 9% wide. */
export type Lags = Record<number, number>;

const BUCKETS_PER_DOUBLING = 8;

export function countLag(lags: Lags, ms: number): void {
  const bucket = Math.ceil(BUCKETS_PER_DOUBLING * Math.log2(1 + Math.max(0, ms)));
  lags[bucket] = (lags[bucket] ?? 0) + 1;
}

/** The 99th percentile, rounded up to the end of its bucket. */
export function judgesLag(lags: Lags): number {
  // Integer keys are listed in ascending order.
  const buckets = Object.entries(lags);
  let left = 0.99 * buckets.reduce((sum, [, count]) => sum + count, 0);
  for (const [bucket, count] of buckets) {
    left -= count;
    if (left <= 0) return Math.ceil(2 ** (Number(bucket) / BUCKETS_PER_DOUBLING) - 1);
  }
  return 0;
}
