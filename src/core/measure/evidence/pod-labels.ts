import type { Rollout } from "../../decide/rollout/rollout.ts";

/** The variant that a pod's label stood for when it served a reply. Any other name is a variant already. */
export function variantBehind(name: string, servedAt: number, rollout: Rollout | null): string {
  if (!rollout?.podLabels) return name;
  const { podLabels, baseline, canary, phase, since, createdAt } = rollout;
  if (name === podLabels.baseline) return phase === "promoted" && servedAt >= since ? canary.id : baseline.id;
  // Before this rollout, the label was another canary's.
  return name === podLabels.canary && servedAt >= createdAt ? canary.id : name;
}
