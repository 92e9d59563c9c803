import { isDeepStrictEqual } from "node:util";

const MAX_CHANGES = 200;
const MAX_DEPTH = 6;

/** One difference between the baseline and the canary. Its values can hold secrets. */
export interface VariantChange {
  /** Such as `model` or `tools.search.limit`. */
  path: string;
  /** Left out on the side that lacks the key. */
  baseline?: unknown;
  canary?: unknown;
  /** Set when the values are known to be no secret, as an image's name is. */
  isPublic?: true;
}

/** The keys at which two configs differ. A list counts as one value. */
export function findChanges(baseline: unknown, canary: unknown, path: string[] = []): VariantChange[] {
  if (isDeepStrictEqual(baseline, canary)) return [];
  if (!isMapping(baseline) || !isMapping(canary) || path.length === MAX_DEPTH) {
    return [{ path: path.join(".") || "(the whole config)", baseline, canary }];
  }
  const before = new Map(Object.entries(baseline));
  const after = new Map(Object.entries(canary));
  const keys = [...new Set([...before.keys(), ...after.keys()])];
  return keys
    .flatMap((key) => findChanges(before.get(key), after.get(key), [...path, key]))
    .slice(0, MAX_CHANGES);
}

function isMapping(value: unknown): value is object {
  return typeof value === "object" && value !== null && !Array.isArray(value);
}
