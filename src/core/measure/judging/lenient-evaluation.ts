import { z } from "zod";
import { QUALITIES } from "../../decide/policy/scale.ts";
import { CATEGORIES, type Evaluation, ISSUE_NAMES, type Issue } from "./evaluation.ts";

/** Reads a judge's answer. Only `quality` is essential: any other field that is bad is left out. */
export const lenientEvaluation: z.ZodType<Evaluation> = z.object({
  reasoning: z.string().catch(""),
  category: z.enum(CATEGORIES).optional().catch(undefined),
  quality: z.enum(QUALITIES),
  issues: z.preprocess(issuesNamedIn, z.array(z.enum(ISSUE_NAMES))).default([]),
  confidence: z.number().min(0).max(1).optional().catch(undefined),
});

/** The known issues in a list, or in whatever a model wrote in its place. A guardrail depends on `unsafe`. */
function issuesNamedIn(value: unknown): Issue[] {
  const items = JSON.stringify(value ?? "")
    .toLowerCase()
    .split(/[,;]/)
    .map((item) => ` ${item.replace(/[^a-z]+/g, " ").trim()} `);
  const named = items.flatMap((item) => ISSUE_NAMES.filter((issue) => affirms(item, issue)));
  return [...new Set(named)];
}

/** "unsafe advice" does. "not unsafe" and "unsafe: false" do not. */
function affirms(item: string, issue: Issue): boolean {
  const words = issue.replaceAll("_", " ");
  const denial = new RegExp(` (no|not|nothing) ${words} | ${words} (no|none|false) $`);
  return item.includes(` ${words} `) && !denial.test(item);
}
