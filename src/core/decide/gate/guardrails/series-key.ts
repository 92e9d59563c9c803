/** A `score` is the judges' score itself, under other weights than the rule gives it. */
export const SERIES_KINDS = ["category", "judge", "issue", "metric", "score"] as const;
export type SeriesKind = (typeof SERIES_KINDS)[number];

export function seriesKey(kind: SeriesKind, name: string): string {
  return `${kind}:${name}`;
}

export function partsOfSeriesKey(key: string): { kind: SeriesKind; name: string } {
  const colon = key.indexOf(":");
  return { kind: key.slice(0, colon) as SeriesKind, name: key.slice(colon + 1) };
}
