import { z } from "zod";
import {
  describeDetail,
  describeGuardrail,
  describeLimit,
  guardrailLabel,
} from "../../core/decide/gate/guardrails/describe-guardrail.ts";
import { GUARDRAIL_STATES, type GuardrailReading } from "../../core/decide/gate/guardrails/reading.ts";
import { SERIES_KINDS } from "../../core/decide/gate/guardrails/series-key.ts";
import { byArm } from "../../core/decide/split/split.ts";

const arm = z.object({ mean: z.number().nullable(), subjects: z.int() });

export const guardrailsView = z
  .array(
    z.object({
      key: z.string(),
      kind: z.enum(SERIES_KINDS),
      name: z.string(),
      label: z.string().describe("What it is called in a sentence."),
      state: z.enum(GUARDRAIL_STATES),
      baseline: arm,
      canary: arm,
      limit: z.string().nullable().describe("In words. The policy has its number."),
      action: z.enum(["abort", "pause"]).nullable(),
      required: z.boolean(),
      lost: z.int().describe("Values in this step that were no finite number."),
      detail: z.string().nullable().describe("What the two averages do not show, in words."),
      summary: z.string(),
    }),
  )
  .describe("Every guardrail and metric, the most pressing first.");

export type GuardrailView = z.infer<typeof guardrailsView>[number];

export function viewGuardrail(reading: GuardrailReading): GuardrailView {
  const { key, kind, name, state, means, subjects, guardrail, lost } = reading;
  return {
    key,
    kind,
    name,
    label: guardrailLabel(reading),
    state,
    ...byArm((arm) => ({ mean: means?.[arm] ?? null, subjects: subjects[arm] })),
    limit: guardrail && describeLimit(reading, guardrail),
    action: guardrail?.action ?? null,
    required: guardrail?.required ?? false,
    lost: lost.count,
    detail: [describeDetail(reading), reading.gap].filter(Boolean).join("; ") || null,
    summary: describeGuardrail(reading),
  };
}
