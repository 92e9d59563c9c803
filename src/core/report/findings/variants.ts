import type { Rollout } from "../../decide/rollout/rollout.ts";
import type { TrafficSummary } from "./traffic-summary.ts";

/** An agent's release history. */
export interface Releases {
  /** The variant that production runs now, if the agent has had a rollout. */
  baseline: string | null;
  /** Newest first. */
  rollouts: Rollout[];
}

/** Whether a variant's last role was that of a canary which is on trial or was withdrawn. */
function isCanary(variant: string, { baseline, rollouts }: Releases): boolean {
  if (variant === baseline) return false;
  const last = rollouts.find(
    (rollout) => rollout.startedAt !== null && [rollout.canary.id, rollout.baseline.id].includes(variant),
  );
  return last?.canary.id === variant && last.phase !== "promoted";
}

/** Leaves out canaries that are on trial or were withdrawn. The gate watches those, and files its own tickets. */
export function withoutCanaries(summary: TrafficSummary, releases: Releases): TrafficSummary {
  return summary.filter(({ variant }) => !isCanary(variant, releases));
}

/**
 * The replies that can show a fault of `variant` to be fixed. Once it has been rolled back, only those of a
 * variant promoted since can, and the answer is null while there is none. If the variant has become the baseline
 * after all, its own replies count.
 */
export function repliesThatVerify(
  summary: TrafficSummary,
  releases: Releases,
  variant: string,
): TrafficSummary | null {
  const { baseline, rollouts } = releases;
  const withdrawal = rollouts.find(
    ({ canary, phase, startedAt }) => canary.id === variant && phase === "aborted" && startedAt !== null,
  );
  if (!withdrawal) return withoutCanaries(summary, releases);
  if (variant === baseline) return summary.filter((group) => group.variant === variant);
  const later = rollouts.filter(({ phase, since }) => phase === "promoted" && since > withdrawal.since);
  if (later.length === 0) return null;
  return summary.filter((group) => later.some(({ canary }) => canary.id === group.variant));
}
