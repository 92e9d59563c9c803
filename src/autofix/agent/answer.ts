import { z } from "zod";
import { CAUSES, MAX_CITATIONS } from "../../core/fix/investigation.ts";
import { describeIssues } from "../../core/parsing/issues.ts";

const summary = z.string().trim().min(1, "must not be empty");

/** What a coding agent writes when it is asked for the root cause. */
export const causeAnswer = z.object({
  cause: z.string().trim().toLowerCase().pipe(z.enum(CAUSES)),
  summary,
  confidence: z.number().min(0).max(1),
  evidence: z.array(z.unknown()).max(MAX_CITATIONS).nullish(),
});

/** What it may write when it has made a change. */
export const changeAnswer = z.object({ summary });

/** The problem is worded without any of the answer, which has not been checked for users' words. */
export function readAnswer<Schema extends z.ZodType>(
  text: string | null,
  schema: Schema,
): { problem: string } | { problem: null; answer: z.output<Schema> } {
  if (!text?.trim()) return { problem: "The coding agent wrote no result." };
  let value: unknown;
  try {
    value = JSON.parse(text);
  } catch {
    return { problem: "The coding agent's result is not JSON." };
  }
  const { data, error } = schema.safeParse(value);
  if (error) return { problem: `The coding agent's result is not as asked: ${describeIssues(error)}.` };
  return { problem: null, answer: data };
}
