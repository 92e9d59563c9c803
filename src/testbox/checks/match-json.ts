import { counted } from "../../core/text/excerpts.ts";

/**
 * The first way in which a value differs from the part that is expected of it, or null. An object may have
 * more keys than are expected, and a list must have as many items.
 */
export function findMismatch(expected: unknown, seen: unknown, path: string): string | null {
  if (Array.isArray(expected)) {
    if (!Array.isArray(seen)) return `${path} is ${describe(seen)}, and should be a list`;
    if (seen.length !== expected.length)
      return `${path} has ${counted(seen.length, "item")}, and should have ${expected.length}`;
    return firstOf(expected.map((item, index) => findMismatch(item, seen[index], `${path}[${index}]`)));
  }
  if (isObject(expected)) {
    if (!isObject(seen)) return `${path} is ${describe(seen)}, and should be an object`;
    const mismatches = Object.entries(expected).map(([key, value]) => {
      if (Object.hasOwn(seen, key)) return findMismatch(value, seen[key], `${path}.${key}`);
      return `${path}.${key} is missing, and should be ${describe(value)}. The keys there are: ${Object.keys(seen).join(", ") || "none"}`;
    });
    return firstOf(mismatches);
  }
  return expected === seen ? null : `${path} is ${describe(seen)}, and should be ${describe(expected)}`;
}

function firstOf(mismatches: (string | null)[]): string | null {
  return mismatches.find((one) => one !== null) ?? null;
}

function isObject(value: unknown): value is Record<string, unknown> {
  return typeof value === "object" && value !== null && !Array.isArray(value);
}

function describe(value: unknown): string {
  if (Array.isArray(value)) return "a list";
  return isObject(value) ? "an object" : JSON.stringify(value);
}
