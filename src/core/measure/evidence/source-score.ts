import { z } from "zod";
import { withoutRounding } from "../../decide/policy/scale.ts";
import { identifier, line } from "../../parsing/fields.ts";
import { section } from "../../parsing/issues.ts";
import type { IntakeEntry } from "./apply-records.ts";
import { readRecord } from "./read-record.ts";
import { metricRecord, refusedScore, scoreRecord } from "./records.ts";

const SCALE_HINT =
  "must state the score's scale: { min: 0, max: 1 }, or its labels from worst to best, such as [fail, pass]";

/** It has no default, because a guess would turn every score into a wrong one. */
export const sourceScale = z.union(
  [
    section({ min: z.number(), max: z.number() }).refine(
      ({ min, max }) => min !== max,
      "min and max must differ",
    ),
    z.array(z.coerce.string().toLowerCase()).min(2),
  ],
  SCALE_HINT,
);

export type SourceScale = z.output<typeof sourceScale>;

/** The other scores of a source that are metrics: each score's name, with its metric's. */
export const sourceMetrics = z.record(identifier, line(64).min(1)).default({});

/** An outside tool's score as the value of a metric. */
export function toMetricEntry(
  fields: object,
  metric: string,
  value: unknown,
  index: number,
): IntakeEntry | null {
  const { record } = readRecord(metricRecord, { ...fields, metric, score: value });
  return record ? { index, kind: "metric", record } : null;
}

/** Where a value lies on its scale, from 0 to 1, or beyond its ends. Null if it cannot be read. */
function fractionOf(value: unknown, scale: SourceScale): number | null {
  if (typeof value === "object") return null;
  if (Array.isArray(scale)) {
    const named = scale.indexOf(String(value).trim().toLowerCase());
    if (named >= 0) return named / (scale.length - 1);
    // Pass and fail also come as true and false, or 1 and 0.
    return scale.length === 2 && [true, false, 1, 0].includes(value as number) ? Number(value) : null;
  }
  const number = typeof value === "number" || typeof value === "boolean" ? Number(value) : Number.NaN;
  const fraction = (number - scale.min) / (scale.max - scale.min);
  return Number.isFinite(fraction) ? withoutRounding(fraction, { min: 0, max: 1 }) : null;
}

/**
 * An outside tool's score as an entry for intake. One that is off the scale is still entered,
 * as refused, so that a wrong scale holds the rollout.
 */
export function toScoreEntry(
  fields: object,
  value: unknown,
  scale: SourceScale,
  index: number,
): IntakeEntry | null {
  const fraction = fractionOf(value, scale);
  const isOnScale = fraction !== null && fraction >= 0 && fraction <= 1;
  if (isOnScale) {
    const { record } = readRecord(scoreRecord, { ...fields, score: fraction });
    if (record) return { index, kind: "score", record: { ...record, isFraction: true } };
  }
  const refused = readRecord(refusedScore, { ...fields, score: value }).record;
  return refused ? { index, kind: "refused", record: { ...refused, fraction: fraction ?? undefined } } : null;
}
