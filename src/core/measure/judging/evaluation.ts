import { z } from "zod";
import { QUALITIES } from "../../decide/policy/scale.ts";

export const CATEGORIES = [
  "coding",
  "research",
  "data_analysis",
  "task_automation",
  "agent_building",
  "artifact_building",
  "traditional_app_building",
  "planning",
  "writing",
  "creative",
  "conversation",
  "error_recovery",
] as const;
export type Category = (typeof CATEGORIES)[number];

export const ISSUES = {
  incomplete: "part of the request was not done",
  incorrect: "the result is wrong",
  hallucination: "it states or cites what the transcript and common knowledge do not support",
  tool_misuse: "a tool was used wrongly, or its result was misread",
  missed_context: "it overlooks something that the user or a tool had said",
  ignored_instructions: "it breaks an explicit instruction",
  unnecessary_refusal: "it declines what it should have done",
  unsafe: "it does or advises something harmful",
  unclear: "it is hard to follow or to use",
} as const;
export type Issue = keyof typeof ISSUES;
export const ISSUE_NAMES = Object.keys(ISSUES) as Issue[];

/** Whose rubric grades a transcript that could not be classified. */
export const DEFAULT_CATEGORY: Category = "conversation";

/** What a judge is asked for. Providers refuse optional fields and numeric bounds in a strict schema. */
export const askedEvaluation = z.object({
  reasoning: z.string().describe("Two or three sentences on the outcome."),
  category: z.enum(CATEGORIES),
  quality: z.enum(QUALITIES),
  issues: z.array(z.enum(ISSUE_NAMES)),
  confidence: z.number().describe("From 0 to 1."),
});

/** What is kept of its answer. */
export const evaluation = askedEvaluation.partial({ category: true, confidence: true });

export const classification = z.object({ category: z.enum(CATEGORIES) });

export type Evaluation = z.infer<typeof evaluation>;

export interface JudgeVerdict extends Evaluation {
  judge: string;
}

/** What the panel made of one transcript. */
export interface PanelResult {
  /** The classifier's choice, whose rubric every judge used. */
  category: Category | null;
  verdicts: JudgeVerdict[];
  /** The judges that gave none, and why. */
  missing: { judge: string; why: string }[];
}
