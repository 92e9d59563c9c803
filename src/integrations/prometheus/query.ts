import { z } from "zod";
import type { Hourly } from "../../core/report/findings/urgency.ts";
import { HOUR, MINUTE, SECOND } from "../../core/time/duration.ts";
import { byStatus, unreachable } from "../../engine/jobs/http.ts";
import { JobFailure } from "../../engine/jobs/outcome.ts";
import type { PrometheusConfig } from "./config.ts";

const TIMEOUT_MS = 10 * SECOND;
const STEP_MS = MINUTE;

const matrix = z.object({
  data: z.object({ result: z.array(z.object({ values: z.array(z.tuple([z.number(), z.string()])) })) }),
});

/** The highest value of any of a query's series in each hour. `$agent` in the query stands for the agent's name. */
export async function queryHourly(
  { url, token }: PrometheusConfig,
  query: string,
  { agent, from, to }: { agent: string; from: number; to: number },
): Promise<Hourly> {
  const response = await fetch(`${url.replace(/\/$/, "")}/api/v1/query_range`, {
    method: "POST",
    headers: token ? { authorization: `Bearer ${token}` } : {},
    // An agent's name has no character that could end a PromQL string.
    body: new URLSearchParams({
      query: query.replaceAll("$agent", agent),
      start: String(from / SECOND),
      end: String(to / SECOND),
      step: String(Math.max(STEP_MS, Math.ceil((to - from) / 10_000)) / SECOND),
    }),
    signal: AbortSignal.timeout(TIMEOUT_MS),
  }).catch((error: unknown) => {
    throw new JobFailure(unreachable("Prometheus", error));
  });
  const body: unknown = await response.json().catch(() => null);
  if (!response.ok)
    throw new JobFailure(byStatus("Prometheus", response, String(Object(body).error ?? "").slice(0, 200)));
  const answer = matrix.safeParse(body).data;
  if (!answer)
    throw new JobFailure({ kind: "failed", error: "Prometheus's answer is not a range of values" });

  const hourly: Hourly = new Map();
  for (const [seconds, text] of answer.data.result.flatMap(({ values }) => values)) {
    const hour = Math.floor((seconds * SECOND) / HOUR);
    const value = Number(text);
    if (Number.isFinite(value)) hourly.set(hour, Math.max(value, hourly.get(hour) ?? value));
  }
  return hourly;
}
