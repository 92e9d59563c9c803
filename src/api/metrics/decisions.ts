import type { Decision } from "../../core/decide/rollout/decision.ts";
import { inSlices } from "../../core/time/slices.ts";

const NAME = "scoregate_decisions_total";

export interface DecisionCounter {
  count(decision: Decision): void;
  /** In Prometheus's text format. */
  text(): Promise<string>;
}

/** It has series for every agent, so it is written in slices, like the live rollouts' gauges. */
export function countDecisions(): DecisionCounter {
  const counts = new Map<string, number>();
  return {
    count({ agent, kind, reason }: Decision): void {
      const labels = `agent="${agent}",kind="${kind}",code="${reason.code}"`;
      counts.set(labels, (counts.get(labels) ?? 0) + 1);
    },
    async text(): Promise<string> {
      const lines = [`# HELP ${NAME} Decisions made by this replica.`, `# TYPE ${NAME} counter`];
      await inSlices(counts, ([labels, count]) => lines.push(`${NAME}{${labels}} ${count}`));
      return `${lines.join("\n")}\n`;
    },
  };
}
