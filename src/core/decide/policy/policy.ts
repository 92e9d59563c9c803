import { z } from "zod";
import { duration } from "../../parsing/fields.ts";
import { section } from "../../parsing/issues.ts";
import { HOUR, toMs } from "../../time/duration.ts";
import type { Audience } from "../split/audience.ts";
import { audienceFields } from "./audience-fields.ts";
import { type Guardrails, guardrailFields, type ReportFault, withDefaultGuardrails } from "./guardrails.ts";

export interface Scale {
  min: number;
  max: number;
  /** The default is higher. */
  better?: "higher" | "lower";
}

/** The step in which the canary answers requests that no user sees. */
export const SHADOW = "shadow";

/** The canary's percentage, or the shadow step. */
export type StepName = number | typeof SHADOW;

/** A policy with every default filled in. It is also valid as input. */
export interface Policy {
  steps: StepName[];
  holdback: number;
  routing: "sticky" | "per-request";
  scale: Scale;
  /** A rate that is not stated follows from the step: see `stepSampling`. */
  sampling: { baseline?: number; canary?: number; shadow?: number };
  audience?: Audience;
  gate: {
    maxDrop: number;
    alpha: number;
    minInteractions: number;
    maxInteractions: number;
    minSubjects: number;
    adjustForSubjects?: boolean;
  };
  errors: { minSubjects: number; minRatio: number };
  step: {
    minDuration: string;
    maxDuration: string;
    extendTo: string;
    stallAfter: string;
    readyWithin: string;
  };
  guardrails: Guardrails | false;
  watch: { duration: string; action: "alert" | "revert" };
  approveBefore: number[];
  onNewVariant: "queue" | "supersede";
}

export const percent = z.number().min(0.01).max(100);
const stepName = z.union([percent, z.literal(SHADOW)], `must be a percentage from 0.01 to 100, or ${SHADOW}`);
const rate = z.number().min(0.01).max(1);
const count = z.int().min(2).max(10_000_000);
const scaleEnd = z.number().min(-1e6).max(1e6);

/** A policy as people write it: every key is optional. */
export const policyFields = section({
  steps: z
    .array(stepName)
    .min(1)
    .max(20)
    .describe("The canary's share of traffic at each step, in percent. The first can be shadow."),
  holdback: z
    .number()
    .min(0)
    .max(50)
    .describe("The percentage left on the baseline while step 100 is tested."),
  routing: z
    .enum(["sticky", "per-request"])
    .describe("With per-request, replies are independent, so a subject may meet both variants."),
  scale: section({ min: scaleEnd, max: scaleEnd, better: z.enum(["higher", "lower"]) })
    .partial()
    .describe("The range of the judges' scores."),
  sampling: section({
    baseline: rate,
    canary: rate,
    shadow: rate.describe("The share of requests that a shadow step answers twice."),
  })
    .partial()
    .describe(
      "The share of each arm to judge. By default, all of the smaller and 1.5 times as many of the larger.",
    ),
  audience: audienceFields.describe("Who gets the canary first, and who never does, by their attributes."),
  gate: section({
    maxDrop: z.number().positive().describe("The drop in the average that aborts."),
    alpha: z.number().positive().max(0.5).describe("The significance level."),
    minInteractions: count.describe("Judged interactions needed in each arm."),
    maxInteractions: count.describe("The rule is read when the smaller arm has this many."),
    minSubjects: count.describe("Distinct subjects needed in each arm."),
    adjustForSubjects: z
      .boolean()
      .describe("Later steps allow for how each subject scored in the shadow step."),
  }).partial(),
  errors: section({
    minSubjects: z
      .int()
      .min(1)
      .max(10_000_000)
      .describe("Canary subjects that an error must hit to be a surge."),
    minRatio: z.number().min(1).describe("How many times likelier than in the baseline it must be."),
  }).partial(),
  step: section({
    minDuration: duration.describe("No step advances sooner."),
    maxDuration: duration.describe("The step's deadline."),
    extendTo: duration.describe("The deadline of a step that is undecided and still getting scores."),
    stallAfter: duration.describe("Chat is told when an arm gets no score for this long."),
    readyWithin: duration.describe("How long the target may take to apply a step."),
  }).partial(),
  guardrails: guardrailFields.describe(
    "Limits on scores, categories, judges, issues and metrics, merged into the defaults.",
  ),
  watch: section({
    duration: duration.describe("How long a promoted variant is watched for a large fall."),
    action: z
      .enum(["alert", "revert"])
      .describe("With revert, a fall also brings the previous baseline back."),
  }).partial(),
  approveBefore: z.array(percent).max(20).describe("Steps that wait for a person."),
  onNewVariant: z.enum(["queue", "supersede"]).describe("What a new variant does to a live rollout."),
}).partial();

export type PolicyFields = z.output<typeof policyFields>;

function withDefaults(fields: PolicyFields, reportFault: ReportFault): Policy {
  const scale = { min: 1, max: 4, ...fields.scale };
  const maxDrop = fields.gate?.maxDrop ?? (scale.max - scale.min) / 20;
  const deadline = toMs(fields.step?.maxDuration ?? "72h");
  const halfDeadline = deadline / 2;
  return {
    steps: fields.steps ?? [10, 5, 20, 50, 100],
    holdback: fields.holdback ?? 5,
    routing: fields.routing ?? "sticky",
    scale,
    sampling: fields.sampling ?? {},
    ...(fields.audience && { audience: fields.audience }),
    gate: {
      maxDrop,
      alpha: 0.05,
      minInteractions: 200,
      maxInteractions: Math.max(2000, fields.gate?.minInteractions ?? 0),
      minSubjects: 20,
      ...fields.gate,
    },
    errors: { minSubjects: 5, minRatio: 2, ...fields.errors },
    step: {
      minDuration: "5m",
      maxDuration: "72h",
      extendTo: deadline % HOUR === 0 ? `${(3 * deadline) / HOUR}h` : `${Math.ceil(3 * deadline)}ms`,
      stallAfter: halfDeadline < HOUR ? `${Math.ceil(halfDeadline)}ms` : "1h",
      readyWithin: "10m",
      ...fields.step,
    },
    guardrails: withDefaultGuardrails(fields.guardrails, maxDrop, reportFault),
    watch: { duration: "24h", action: "alert", ...fields.watch },
    approveBefore: fields.approveBefore ?? [],
    onNewVariant: fields.onNewVariant ?? "queue",
  };
}

/** The keys that contradict each other, as `[path, message]`. */
function contradictions({ steps, holdback, scale, gate, step, approveBefore }: Policy): [string, string][] {
  const range = scale.max - scale.min;
  const rules: [broken: boolean, path: string, message: string][] = [
    [steps.slice(0, -1).includes(100), "steps", "100 can only be the last step"],
    [steps[0] === 100 && holdback === 0, "steps", "with no holdback, a lone step of 100 would test nothing"],
    [
      steps.lastIndexOf(SHADOW) > 0,
      `steps.${steps.lastIndexOf(SHADOW)}`,
      "shadow can only be the first step",
    ],
    [
      gate.adjustForSubjects === true && steps[0] !== SHADOW,
      "gate.adjustForSubjects",
      "needs shadow as the first step, which gives each subject's earlier scores",
    ],
    [range <= 0, "scale", "max must be above min"],
    [range > 0 && gate.maxDrop >= range, "gate.maxDrop", "must be smaller than the scale's range"],
    [gate.maxInteractions < gate.minInteractions, "gate.maxInteractions", "must be at least minInteractions"],
    [toMs(step.maxDuration) === 0, "step.maxDuration", "must be longer than 0s"],
    [toMs(step.readyWithin) === 0, "step.readyWithin", "must be longer than 0s"],
    [
      approveBefore.some((at) => at !== 100 && !steps.includes(at)),
      "approveBefore",
      "must name steps of this policy",
    ],
  ];
  return rules.filter(([broken]) => broken).map(([, path, message]) => [path, message]);
}

export const policySchema = policyFields.transform((fields, context): Policy => {
  const policy = withDefaults(fields, (path, message) =>
    context.addIssue({ code: "custom", path: ["guardrails", ...path], message }),
  );
  for (const [path, message] of contradictions(policy)) {
    context.addIssue({ code: "custom", path: path.split(".").map((key) => Number(key) || key), message });
  }
  return policy;
});

export const defaultPolicy: Policy = withDefaults({}, () => {});
