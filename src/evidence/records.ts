import { z } from "zod";
import { OVERFLOW } from "../gate/totals.ts";
import { identifier, line } from "../input/fields.ts";
import { QUALITIES } from "../policy/scale.ts";

export const MAX_BATCH = 1000;
const MAX_LABEL_LENGTH = 64;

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

const reportedError = z.object({
  type: z.string().nullish(),
  message: z.string(),
  stack: z.string().nullish(),
  fingerprint: z.string().nullish().describe("Errors with the same fingerprint are one cluster."),
});

export const interactionRecord = z.object({
  id,
  variant: id,
  subject: id.nullish().describe("The user or thread. Without one, the interaction is its own subject."),
  at,
  model: identifier.nullish(),
  failed: z.boolean().nullish().describe("A crash, a time-out or no reply."),
  errors: z.array(reportedError).nullish(),
});

const quality = z.string().trim().toLowerCase().pipe(z.enum(QUALITIES));

export const scoreRecord = z.object({
  interactionId: id,
  score: z.union([z.number(), quality], { error: `must be a number, or one of ${QUALITIES.join(", ")}` }),
  judge: identifier.nullish(),
  variant: id.nullish().describe("With it the score stands alone. Without, it joins its interaction."),
  subject: id.nullish(),
  at,
  category: label.nullish(),
  issues: z.array(label).nullish(),
});

export type InteractionRecord = z.output<typeof interactionRecord>;
export type ScoreRecord = z.output<typeof scoreRecord>;
