import type { MetricValue } from "../../decide/gate/guardrails/count-series.ts";
import type { InteractionRecord } from "./records.ts";

/** Beyond any real figure, and small enough that sums of its squares stay exact enough. */
const LARGEST_VALUE = 1e15;
const MAX_NAME_LENGTH = 64;
export const MAX_METRICS = 64;

const BUILT_IN_METRICS = ["latencyMs", "tokens", "cost"] as const;
const WORDS = new Map([
  ["true", 1],
  ["pass", 1],
  ["false", 0],
  ["fail", 0],
]);

/** A metric's value as a number, or null if it is not a finite one. */
export function readMetric(name: string, given: unknown): number | null {
  const isWord = typeof given === "boolean" || typeof given === "string";
  const value = isWord ? WORDS.get(String(given).trim().toLowerCase()) : given;
  if (typeof value !== "number" || !(Math.abs(value) <= LARGEST_VALUE)) return null;
  const isAmount = BUILT_IN_METRICS.some((builtIn) => builtIn === name);
  return isAmount && value < 0 ? null : value;
}

/** The metrics that came with an interaction. One that is null or left out is no value, and no loss. */
export function metricsOfReply(record: InteractionRecord): MetricValue[] {
  const own = typeof record.metrics === "object" && !Array.isArray(record.metrics) ? record.metrics : null;
  const builtIn = BUILT_IN_METRICS.map((name): [string, unknown] => [name, record[name]]);
  const metrics = new Map<string, MetricValue>();
  for (const [name, given] of [...builtIn, ...Object.entries(own ?? {})]) {
    if (metrics.size === MAX_METRICS) break;
    const isName = name.length <= MAX_NAME_LENGTH && /^\P{C}+$/u.test(name);
    if (given === null || given === undefined || !isName || metrics.has(name)) continue;
    metrics.set(name, { name, value: readMetric(name, given) });
  }
  return [...metrics.values()];
}
