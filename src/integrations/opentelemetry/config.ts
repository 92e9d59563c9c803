import { z } from "zod";
import { sourceMetrics, sourceScale } from "../../core/measure/evidence/source-score.ts";
import { identifier } from "../../core/parsing/fields.ts";
import { section } from "../../core/parsing/issues.ts";

export const opentelemetryConfig = section({
  score: identifier,
  scale: sourceScale,
  metrics: sourceMetrics,
  joinBy: z.enum(["trace", "response"]).default("trace"),
});

export type OpentelemetryConfig = z.output<typeof opentelemetryConfig>;
