import { z } from "zod";
import { OVERFLOW } from "../../decide/gate/totals.ts";
import { SCORE_WORDS } from "../../decide/policy/scale.ts";
import { AUDIENCE_GROUPS } from "../../decide/split/audience.ts";
import { httpUrl, identifier, line } from "../../parsing/fields.ts";
import { clusterOf } from "../errors/cluster.ts";
import { fitStack } from "../errors/stack.ts";
import { unreadableTranscript } from "../transcript/message.ts";
import { transcript } from "../transcript/transcript.ts";

export const MAX_BATCH = 1000;
export const DEFAULT_JUDGE = "default";
/** Names an interaction's own record among its judges' scores. No judge has this name. */
export const REPLY_PART = "";

const MAX_LABEL_LENGTH = 64;
export const MAX_ERRORS = 20;
const MAX_ISSUES = 16;
const MESSAGE_LENGTH = 2000;

// Reporters in other languages send null for what they lack, and numbers for ids.
const id = z.union([identifier, z.int().transform(String)], {
  error: ({ input }) => (input === undefined ? "is required" : "must be a text or a whole number"),
});

const at = z.iso
  .datetime({ offset: true, error: "must be an ISO 8601 time with a zone, such as 2026-01-31T09:30:00Z" })
  .transform(Date.parse)
  .nullish()
  .describe(
    "When the reply was served. Defaults to when the interaction was first heard of, and is never later.",
  );

/**
 * Labels go out in tickets, so a sentence is not kept. Nor is its record refused: long remarks come
 * with the worst scores, and losing those would flatter the canary.
 */
const label = line(10_000).overwrite((text) => (text.length > MAX_LABEL_LENGTH ? OVERFLOW : text));

/** An optional field, which may also be sent empty. */
function optional<Schema extends z.ZodType>(schema: Schema): z.ZodType<z.output<Schema> | null | undefined> {
  return z.preprocess((value) => (value === "" ? null : value), schema.nullish()).optional();
}

/** A list that is cut before its items are checked, so that a flood of them costs nothing. */
function firstOf<Item extends z.ZodType>(item: Item, length: number): z.ZodType<z.output<Item>[]> {
  return z.preprocess((list) => (Array.isArray(list) ? list.slice(0, length) : list), z.array(item));
}

const text = z.union([z.string(), z.number().transform(String)], "must be a text").nullish();

// Long errors are cut, not refused, since a refusal would hide the surge that they are part of.
const reportedErrors = firstOf(
  z.object({
    type: text,
    message: text,
    stack: text,
    fingerprint: text.describe("Errors with the same one are one cluster."),
  }),
  MAX_ERRORS,
).transform((errors) =>
  errors.map(({ message, stack, ...names }) => ({
    cluster: clusterOf({ ...names, message: message ?? "" }),
    message: message?.slice(0, MESSAGE_LENGTH) ?? "",
    stack: stack ? fitStack(stack) : undefined,
  })),
);

// A metric is read later, by `readMetric`, since one that is not a number must cost only that metric.
const amount = z.unknown().meta({ type: "number", minimum: 0 }).optional();
const ownMetrics = z
  .unknown()
  .meta({ type: "object", additionalProperties: { type: ["number", "boolean"] } })
  .optional();

const audience = optional(z.enum(AUDIENCE_GROUPS)).describe(
  "As its assignment gave it. Needed if the policy has an audience.",
);

export const interactionRecord = z.object({
  id,
  variant: id,
  subject: optional(id).describe("The user or thread. Without one, the interaction is its own subject."),
  at,
  model: optional(identifier),
  failed: z.boolean().nullish().describe("A crash, a time-out or no reply."),
  errors: reportedErrors.nullish(),
  // One that cannot be read gets no verdict. Refusing its record would hide its errors too.
  transcript: transcript
    .catch(({ issues }) => unreadableTranscript(issues[0]?.message ?? ""))
    .nullish()
    .describe("Chat messages, for the built-in panel."),
  latencyMs: amount.describe("How long the reply took."),
  tokens: amount.describe("The tokens that it used."),
  cost: amount.describe("What it cost, in any one currency."),
  metrics: ownMetrics.describe("Figures of your own, by name: numbers, or true and false."),
  status: z.int().min(100).max(599).nullish().describe("The reply's HTTP status."),
  audience,
  pair: optional(id).describe("In a shadow step, the same in both variants' answers to one request."),
  shadow: z.boolean().nullish().describe("No user saw this reply."),
  request: optional(id).describe(
    "Names a pair's request, which both halves must share. Defaults to the transcript's last user message.",
  ),
});

const scoreWord = z
  .union([z.string(), z.boolean().transform(String)])
  .pipe(z.string().trim().toLowerCase())
  .pipe(z.enum(SCORE_WORDS));

export const scoreRecord = z.object({
  interactionId: id,
  score: z.union([z.number(), scoreWord], { error: `must be a number, or one of ${SCORE_WORDS.join(", ")}` }),
  judge: optional(identifier),
  variant: optional(id).describe("With it the score stands alone. Without, it joins its interaction."),
  subject: optional(id),
  audience,
  at,
  category: label.nullish(),
  issues: firstOf(label, MAX_ISSUES).nullish(),
  // These only explain a score, so a poor one does not cost it.
  reasoning: z
    .string()
    .overwrite((given) => given.slice(0, MESSAGE_LENGTH))
    .nullish()
    .catch(null)
    .describe("The judge's own words. Only operators see them."),
  url: httpUrl.nullish().catch(null).describe("The reply's trace in another tool. Only operators see it."),
});

/** A score that names a metric is that metric's value, on its own scale, and is never part of the judge score. */
export const metricRecord = scoreRecord
  .pick({ interactionId: true, judge: true, variant: true, subject: true, audience: true, at: true })
  .extend({
    metric: label,
    score: z.unknown().meta({ type: ["number", "boolean", "string"] }),
  });

/** Errors that come apart from their interaction's own record. */
export const errorRecord = z.object({
  interactionId: id,
  variant: optional(id),
  subject: optional(id),
  audience,
  at,
  errors: reportedErrors,
});

export type InteractionRecord = z.output<typeof interactionRecord>;
/** With `isFraction`, the score is a place between the worst end, 0, and the best, 1, of whichever scale the policy has. */
export type ScoreRecord = z.output<typeof scoreRecord> & { isFraction?: boolean };
export type MetricRecord = z.output<typeof metricRecord>;
export type ErrorRecord = z.output<typeof errorRecord>;
/** `fraction` is where a score lay that was off its source's scale: 1 is the best end. */
export type RefusedRecord = z.output<typeof refusedScore> & { fraction?: number };

// What can still be read of a record that was refused, so that its loss is counted.

const variantIfAny = id.nullish().catch(null);

/** A null score is a judge that had no answer, which is no loss. */
export const refusedScore = z
  .object({
    interactionId: id,
    variant: variantIfAny,
    judge: identifier.catch(DEFAULT_JUDGE),
    score: z.unknown().refine((score) => score !== null && score !== undefined),
  })
  .transform(({ interactionId, variant, judge }) => ({ interactionId, variant, part: judge }));

export const refusedInteraction = z
  .object({ id, variant: variantIfAny })
  .transform(({ id: interactionId, variant }) => ({ interactionId, variant, part: REPLY_PART }));
