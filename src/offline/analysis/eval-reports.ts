import { parseIfJson, valueAt } from "../../core/parsing/value-at.ts";
import { Refusal } from "../../core/refusal.ts";

// The reports of evaluation tools, which are one JSON object with the records inside.

const REPORT_START = /^\s*\{\s*"evalId"\s*:[^{]*"results"\s*:|^[^[]*"testCases"\s*:\s*\[/;

/** The records of promptfoo's or DeepEval's report, or null if the text is neither. */
export function recordsOfReport(file: string, text: string): object[] | null {
  if (!REPORT_START.test(text.slice(0, 4096))) return null;
  const report = parseIfJson(text);
  if (report === undefined && /^\s*\{\s*\n/.test(text))
    throw new Refusal("invalid", `${file}: it begins as a report, and is not JSON. Was it cut short?`);
  const results = valueAt(report, "results.results");
  if (Array.isArray(results)) return withVariants(results);
  const cases = valueAt(report, "testCases") ?? valueAt(report, "testRunData.testCases");
  return Array.isArray(cases) ? cases.flatMap(rowsOfMetrics) : null;
}

/** promptfoo tries each prompt on each provider. A variant is named for whichever of them differ. */
function withVariants(results: unknown[]): object[] {
  const providerOf = (result: unknown): unknown =>
    valueAt(result, "provider.label") || valueAt(result, "provider.id");
  const promptOf = (result: unknown): unknown => valueAt(result, "prompt.label");
  const differing = [providerOf, promptOf].filter((nameOf) => new Set(results.map(nameOf)).size > 1);
  return results.map((result) => ({
    ...Object(result),
    variant: differing.map((nameOf) => nameOf(result)).join(" "),
  }));
}

function rowsOfMetrics(testCase: unknown, index: number): object[] {
  const { metricsData, input, additionalMetadata, metadata } = Object(testCase) as Record<string, unknown>;
  const metrics: unknown[] = Array.isArray(metricsData) ? metricsData : [];
  return metrics.map((metric) => ({
    interactionId: index + 1,
    metric: valueAt(metric, "name"),
    score: valueAt(metric, "score") ?? null,
    input,
    metadata: metadata ?? additionalMetadata,
  }));
}
