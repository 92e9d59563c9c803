import { matchGlobs } from "../core/parsing/globs.ts";
import type { ExternalSignals, Hourly } from "../core/report/findings/urgency.ts";
import { JobFailure } from "../engine/jobs/outcome.ts";
import { queryHourly } from "../integrations/prometheus/query.ts";
import type { TriageConfig } from "./config.ts";

export type ReadSignals = (period: { agent: string; from: number; to: number }) => Promise<ExternalSignals>;

/** For one run. A query that fails is reported to `onProblem` and not run again, so an outage costs one timeout. */
export function signalsReader(
  { prometheus, criticality }: TriageConfig,
  onProblem: (problem: string) => void,
): ReadSignals {
  const failed = new Set<string>();
  return async (period) => {
    const query = async (name: "alerts" | "resources"): Promise<Hourly | null> => {
      if (!prometheus?.[name] || failed.has(name)) return null;
      try {
        return await queryHourly(prometheus, prometheus[name], period);
      } catch (error) {
        if (!(error instanceof JobFailure)) throw error;
        failed.add(name);
        onProblem(`The ${name} query failed, so that dimension is unknown: ${error.message}.`);
        return null;
      }
    };
    const [alerts, resources] = await Promise.all([query("alerts"), query("resources")]);
    const matches = Object.entries(criticality).filter(([glob]) => matchGlobs([glob])(period.agent));
    // A key such as `!internal-*` means all the rest, so it never takes an agent from a key that names it.
    const match =
      matches.find(([glob]) => glob === period.agent) ??
      matches.find(([glob]) => !glob.startsWith("!")) ??
      matches[0];
    return { alerts, resources, criticality: match?.[1] ?? null };
  };
}
