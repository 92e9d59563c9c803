/** By attribute, the values that match. A `*` in one stands for any text. */
export type AudienceRules = Record<string, string[]>;

/** Who is on the canary from the start, and who stays on the baseline until the promotion. */
export interface Audience {
  first?: AudienceRules;
  never?: AudienceRules;
}

/** Only the subjects whose arm was `drawn` at random are compared. */
export const AUDIENCE_GROUPS = ["drawn", "first", "never"] as const;
export type AudienceGroup = (typeof AUDIENCE_GROUPS)[number];

/** What the caller knows of a subject. Each field is a text, a whole number, true or false, or a list of those. */
export type Attributes = object;

/** One rule that matches is enough. `never` wins, and also takes a subject that it cannot rule out. */
export function groupOf({ first = {}, never = {} }: Audience, given: Attributes): AudienceGroup {
  const attributes = given as Record<string, unknown>;
  for (const [name, patterns] of Object.entries(never)) {
    const texts = textsOf(attributes[name]);
    if (texts === null || matchesAny(patterns, texts)) return "never";
  }
  const isFirst = Object.entries(first).some(([name, patterns]) =>
    matchesAny(patterns, textsOf(attributes[name]) ?? []),
  );
  return isFirst ? "first" : "drawn";
}

/** Null if the attribute is missing, empty or of another type. */
function textsOf(attribute: unknown): string[] | null {
  const values: unknown[] =
    Array.isArray(attribute) || attribute instanceof Set ? [...attribute] : [attribute];
  return values.every(isReadable) ? values.map((value) => String(value).toLowerCase()) : null;
}

function isReadable(value: unknown): boolean {
  if (typeof value === "string") return value !== "";
  // A larger number has lost its last digits, and languages spell fractions differently.
  if (typeof value === "number") return Number.isSafeInteger(value);
  return typeof value === "boolean" || typeof value === "bigint";
}

function matchesAny(patterns: string[], texts: string[]): boolean {
  return patterns.some((pattern) => texts.some((text) => matches(pattern.toLowerCase(), text)));
}

/** It uses no regular expression, whose backtracking a long attribute could make slow. */
function matches(pattern: string, text: string): boolean {
  if (!pattern.includes("*")) return pattern === text;
  const [start = "", ...middle] = pattern.split("*");
  const end = middle.pop() ?? "";
  if (!text.startsWith(start)) return false;
  let position = start.length;
  for (const part of middle) {
    const found = text.indexOf(part, position);
    if (found < 0) return false;
    position = found + part.length;
  }
  return text.endsWith(end) && text.length - end.length >= position;
}
