import { z } from "zod";
import { section } from "../../parsing/issues.ts";

const MAX_RULES = 20;
const MAX_VALUES = 1000;
const MAX_VALUE_LENGTH = 256;

const NO_VALUE = 'names no value. Give one, such as enterprise or "*@example.com", or a list of them';

/** YAML reads the id 007 as 7, which would then match nobody. So a number is refused. */
function whyNoValue(value: unknown): string | null {
  if (typeof value === "boolean") return null;
  if (typeof value === "number") return "has a number, which can lose digits. Put it in quotes";
  if (value === null || value === undefined) return NO_VALUE;
  if (typeof value !== "string") return "must be a text, true or false, or a list of those";
  if (value.trim() === "") return NO_VALUE;
  if (value !== value.trim()) return "has a value that begins or ends with a space";
  if (value.includes(","))
    return "has a comma in a value. Write several as a list, [a, b], or put * for the comma";
  return value.length > MAX_VALUE_LENGTH ? `has a value of over ${MAX_VALUE_LENGTH} characters` : null;
}

function whyNoValues(given: unknown): string | null {
  const values = [given].flat();
  if (values.length === 0) return NO_VALUE;
  if (values.length > MAX_VALUES) return `can have at most ${MAX_VALUES} values`;
  return values.map(whyNoValue).find((fault) => fault !== null) ?? null;
}

const oneValue = { type: ["string", "boolean"] };

const ruleValues = z
  .unknown()
  .superRefine((given, context) => {
    const message = whyNoValues(given);
    if (message) context.addIssue({ code: "custom", message });
  })
  .overwrite((given) => [given].flat().map(String))
  .meta({ anyOf: [oneValue, { type: "array", items: oneValue }] }) as z.ZodType<string[]>;

const NO_RULE = "names no attribute. Give a rule, such as { plan: [enterprise] }";

const rules = z
  .record(z.string().min(1).max(64), ruleValues, {
    error: (issue) => (issue.code === "invalid_type" ? NO_RULE : undefined),
  })
  .refine((all) => Object.keys(all).length > 0, NO_RULE)
  .refine((all) => Object.keys(all).length <= MAX_RULES, `can have at most ${MAX_RULES} rules`);

export const audienceFields = section({
  first: rules.describe("Subjects that are on the canary in every step that has users."),
  never: rules.describe("Subjects that stay on the baseline until the promotion."),
})
  .partial()
  .refine(({ first, never }) => first !== undefined || never !== undefined, "needs first or never");
