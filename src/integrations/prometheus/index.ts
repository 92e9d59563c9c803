import { SECOND } from "../../core/time/duration.ts";
import type { ConfigCheck } from "../config-check.ts";
import type { Integration } from "../integration.ts";
import type { PrometheusConfig } from "./config.ts";
import { queryHourly } from "./query.ts";

const CHECKED_SPAN_MS = 15 * SECOND;

/** Triage runs the queries itself, so the server only has to check them. */
export function prometheusIntegration(config: PrometheusConfig | undefined): Integration {
  const checks = (["alerts", "resources"] as const).flatMap((name): ConfigCheck[] => {
    const query = config?.[name];
    if (!query) return [];
    const attempt = (): Promise<unknown> =>
      queryHourly(config, query, { agent: "check", from: Date.now() - CHECKED_SPAN_MS, to: Date.now() });
    return [{ name: `prometheus:${name}`, success: "runs the query", attempt }];
  });
  return { checks };
}
