import type { Rollout } from "../rollout/rollout.ts";
import type { Survey } from "./survey.ts";

/** A variant's last rollout that had traffic. `rollouts` are newest first. */
function lastRolloutOf(rollouts: Rollout[], variant: string): Rollout | undefined {
  return rollouts.find(({ canary, startedAt }) => canary.id === variant && startedAt !== null);
}

/** Leaves out canaries that are on trial or were withdrawn. They are the gate's matter, and have its tickets. */
export function withoutCanaries(survey: Survey, rollouts: Rollout[]): Survey {
  return survey.filter(
    ({ variant }) => (lastRolloutOf(rollouts, variant)?.phase ?? "promoted") === "promoted",
  );
}

/**
 * The replies that can show a fault of `variant` to be fixed. Once it has been rolled back, only those of a
 * variant promoted since can, and the answer is null while there is none.
 */
export function ableToVerify(survey: Survey, rollouts: Rollout[], variant: string): Survey | null {
  const withdrawal = rollouts.find(
    ({ canary, phase, startedAt }) => canary.id === variant && phase === "aborted" && startedAt !== null,
  );
  if (!withdrawal) return withoutCanaries(survey, rollouts);
  const later = rollouts.filter(({ phase, since }) => phase === "promoted" && since > withdrawal.since);
  return later.length === 0
    ? null
    : survey.filter((stratum) => later.some(({ canary }) => canary.id === stratum.variant));
}
