import { defaultPolicy, type Scale } from "../../decide/policy/policy.ts";
import { fromFraction } from "../../decide/policy/scale.ts";
import type { Rollout } from "../../decide/rollout/rollout.ts";
import type { Fault } from "./fault.ts";
import type { Sums, TrafficSummary } from "./traffic-summary.ts";

// A team can change its scale from one rollout to the next. Triage compares days, so it converts between them.

/** The scale on which intake read scores at a time: that of the last rollout started. `rollouts` are newest first. */
export function scaleAt(rollouts: Rollout[], time: number): Scale {
  const inForce = rollouts.find(({ startedAt }) => startedAt !== null && startedAt <= time);
  return (inForce?.policy ?? defaultPolicy).scale;
}

/** Maps the worst end to the worst, and the best to the best. */
function conversion(from: Scale, to: Scale): { factor: number; offset: number } {
  const span = (scale: Scale): number => fromFraction(1, scale) - fromFraction(0, scale);
  const factor = span(to) / span(from);
  return { factor, offset: fromFraction(0, to) - fromFraction(0, from) * factor };
}

export function convertScore(score: number, from: Scale, to: Scale): number {
  const { factor, offset } = conversion(from, to);
  return score * factor + offset;
}

export function convertSummary(summary: TrafficSummary, from: Scale, to: Scale): TrafficSummary {
  const { factor, offset } = conversion(from, to);
  const convert = ({ count, sum, squares }: Sums): Sums => ({
    count,
    sum: factor * sum + offset * count,
    squares: factor ** 2 * squares + 2 * factor * offset * sum + offset ** 2 * count,
  });
  return summary.map((group) => ({
    ...group,
    scores: convert(group.scores),
    categories: new Map([...group.categories].map(([name, sums]) => [name, convert(sums)])),
  }));
}

/** A drop's figures on another scale. `usual` is the scale of one that does not name its own. */
export function convertFault(fault: Fault, usual: Scale, to: Scale): Fault {
  if (fault.kind !== "drop") return fault;
  const from = fault.scale ?? usual;
  const { factor, offset } = conversion(from, to);
  if (factor === 1 && offset === 0) return fault;
  return {
    ...fault,
    scale: to,
    baselineMean: convertScore(fault.baselineMean, from, to),
    maxDrop: fault.maxDrop * Math.abs(factor),
  };
}
