import { z } from "zod";
import { section } from "../core/parsing/issues.ts";
import { prometheusConfig } from "../integrations/prometheus/config.ts";

const weight = (fallback: number): z.ZodDefault<z.ZodNumber> => z.number().min(0).max(100).default(fallback);

const weights = section({
  impact: weight(3),
  velocity: weight(2),
  duration: weight(1),
  alerts: weight(1),
  resources: weight(0.5),
  latency: weight(0.5),
  clientErrors: weight(0.5),
  blastRadius: weight(2),
  criticality: weight(1.5),
});

const TIME_HINT = "must be a time of day from 00:00 to 23:59";

function isTimeZone(timeZone: string): boolean {
  try {
    return Boolean(new Intl.DateTimeFormat("en", { timeZone }));
  } catch {
    return false;
  }
}

export const triageConfig = section({
  enabled: z.boolean().default(false),
  at: z
    .string(TIME_HINT)
    .regex(/^([01]?\d|2[0-3]):[0-5]\d$/, TIME_HINT)
    .default("02:00"),
  timeZone: z.string().refine(isTimeZone, "must be a time zone such as Europe/Berlin").default("UTC"),
  threshold: z.number().min(0).max(100).default(40),
  weights: weights.prefault({}),
  criticality: z.record(z.string().min(1), z.number().min(0).max(1)).default({}),
  reviewState: z.string().min(1).default("In Review"),
  prometheus: prometheusConfig.optional(),
});

export type TriageConfig = z.output<typeof triageConfig>;
