import { SECOND, toMs } from "../../time/duration.ts";
import type { Policy } from "../policy/policy.ts";
import { ARMS } from "../split/split.ts";
import { currentDeadline, type GateReading, isOnlyWaiting } from "./decide.ts";
import { isFullOfPairs } from "./pairs.ts";
import { deliveredAt, earliestAdvanceAt, stallAt } from "./step-window.ts";

// Rough figures for telling people how long to wait. No verdict depends on them.

/** Standard errors between the drop and the limit when a pass is clear, and between it and zero when an abort is. */
export const Z_ADVANCE = 2;
const Z_ABORT = 3.5;

/** Scores have stopped when an arm has been without one for this many of its usual gaps, and for longer than a source's poll. */
const GAPS_OF_SILENCE = 10;
const LEAST_SILENCE_MS = 90 * SECOND;

/** When the step last had a score, of an arm whose scores it needs and that have stopped coming. */
export function scoresStoppedAt(
  { window, verdict }: GateReading,
  policy: Policy,
  now: number,
): number | null {
  if (verdict.kind !== "collect" || isOnlyWaiting(verdict.need) || isFullOfPairs(window.totals, policy))
    return null;
  const stoppedAt = ARMS.flatMap((arm) => {
    const { judged, lastScoreAt } = window.totals.arms[arm];
    const usualGap = (lastScoreAt - window.openedAt) / judged;
    const patience = Math.min(
      toMs(policy.step.stallAfter),
      Math.max(LEAST_SILENCE_MS, GAPS_OF_SILENCE * usualGap),
    );
    return judged > 0 && now - lastScoreAt >= patience ? lastScoreAt : [];
  });
  return stoppedAt.length > 0 ? Math.min(...stoppedAt) : null;
}

/** About how long until the window closes, at the rate its scores have come. Null when it cannot be estimated. */
export function timeToClose(reading: GateReading, policy: Policy, now: number): number | null {
  const { window, comparison, verdict } = reading;
  if (verdict.kind !== "collect" || window.paused) return null;
  if (verdict.need === "deliveries") return deliveredAt(window, policy) - now;
  if (["replies", "reports", "split", "guardrail"].includes(verdict.need)) return null;
  const { gate } = policy;
  const { test } = comparison;
  const smaller = Math.min(comparison.baseline.interactions, comparison.canary.interactions);
  const isStalled = !isOnlyWaiting(verdict.need) && ARMS.some((arm) => now >= stallAt(window, policy, arm));
  if (!test || isStalled) return null;

  const seNeeded = Math.max((gate.maxDrop - test.drop) / Z_ADVANCE, test.drop / Z_ABORT);
  const growth = Math.max(
    Math.min((test.se / seNeeded) ** 2, gate.maxInteractions / smaller),
    gate.minInteractions / smaller,
    ...ARMS.map((arm) => gate.minSubjects / comparison[arm].subjects),
  );
  // The rate is that up to the last score, or the forecast would grow for as long as none came.
  const lastScoreAt = Math.max(...ARMS.map((arm) => window.totals.arms[arm].lastScoreAt));
  const filledAt = now + Math.max(0, lastScoreAt - window.openedAt) * (growth - 1);
  const closesAt = Math.min(
    Math.max(filledAt, earliestAdvanceAt(window, policy)),
    currentDeadline(reading, policy, now),
  );
  return Math.max(0, closesAt - now);
}
