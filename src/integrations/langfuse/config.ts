import { z } from "zod";
import { sourceMetrics, sourceScale } from "../../core/measure/evidence/source-score.ts";
import { agentName, duration, httpUrl, identifier, secret } from "../../core/parsing/fields.ts";
import { section } from "../../core/parsing/issues.ts";

export const langfuseConfig = section({
  score: identifier,
  scale: sourceScale,
  metrics: sourceMetrics,
  agent: agentName,
  publicKey: secret,
  secretKey: secret,
  baseUrl: httpUrl.default("https://cloud.langfuse.com"),
  environment: z.string().min(1).optional(),
  overlap: duration.default("10m"),
});

export type LangfuseConfig = z.output<typeof langfuseConfig>;

/** One score to poll for. With `metric`, it is that metric's value. */
export type PolledScore = LangfuseConfig & { metric?: string };

export function polledScores(config: LangfuseConfig): PolledScore[] {
  return [config, ...Object.entries(config.metrics).map(([score, metric]) => ({ ...config, score, metric }))];
}
