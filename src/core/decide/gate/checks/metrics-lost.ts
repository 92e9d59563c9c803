import type { CheckInput, Hold } from "./check.ts";

/** Holds when a guarded metric is often not a finite number, since the lost values may be the bad ones. */
export function checkMetricsLost({ guardrails }: CheckInput): Hold | null {
  const losing = guardrails.find(({ guardrail, isOftenLost }) => guardrail && isOftenLost);
  if (!losing) return null;
  const { name, lost } = losing;
  return {
    code: "metrics-lost",
    message: `The metric ${name} is being lost: ${lost.count} of its ${lost.of} values were not a finite number. Fix the reporter.`,
  };
}
