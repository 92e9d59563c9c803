import { sum } from "simple-statistics";
import { stepSampling, stepWeight, testedSteps } from "../policy/ladder.ts";
import type { Policy } from "../policy/policy.ts";
import { ARMS } from "../split/split.ts";
import { DAY, MINUTE, toMs } from "../time/duration.ts";
import { currentDeadline, type GateReading, isOnlyWaiting } from "./decide.ts";
import { deliveredAt, earliestAdvanceAt } from "./step-window.ts";

// Rough figures for telling people how long to wait. No verdict depends on them.

/** Standard errors between the drop and the limit when a pass is clear, and between it and zero when an abort is. */
const Z_ADVANCE = 2;
const Z_ABORT = 3.5;

/** The spread of judge scores as a share of the scale, widened for the likeness of one subject's scores. */
const TYPICAL_SPREAD = 0.36;

/** About how long until the window closes, at the rate its scores have come. Null when it cannot be estimated. */
export function timeToClose(reading: GateReading, policy: Policy, now: number): number | null {
  const { window, comparison, verdict } = reading;
  if (verdict.kind !== "collect" || window.paused) return null;
  if (verdict.need === "deliveries") return deliveredAt(window, policy) - now;
  if (["replies", "reports", "split", "guardrail"].includes(verdict.need)) return null;
  const { gate } = policy;
  const { test } = comparison;
  const smaller = Math.min(comparison.baseline.interactions, comparison.canary.interactions);
  if (!test) return null;

  const seNeeded = Math.max((gate.maxDrop - test.drop) / Z_ADVANCE, test.drop / Z_ABORT);
  const growth = Math.max(
    Math.min((test.se / seNeeded) ** 2, gate.maxInteractions / smaller),
    gate.minInteractions / smaller,
    ...ARMS.map((arm) => gate.minSubjects / comparison[arm].subjects),
  );
  const filledAt = window.openedAt + (now - window.openedAt) * growth;
  // The rate so far says nothing once scores have stopped coming.
  const lastScoreAt = Math.min(...ARMS.map((arm) => window.totals.arms[arm].lastScoreAt));
  const patience = Math.min(toMs(policy.step.stallAfter), Math.max(MINUTE, filledAt - now));
  if (!isOnlyWaiting(verdict.need) && now - lastScoreAt >= patience) return null;
  const closesAt = Math.min(
    Math.max(filledAt, earliestAdvanceAt(window, policy)),
    currentDeadline(reading, policy, now),
  );
  return Math.max(0, closesAt - now);
}

/** What a healthy variant needs at one step. */
function stepNeeds(
  policy: Policy,
  step: number,
): { minimumReplies: number; replies: number; judged: number } {
  const { gate, scale } = policy;
  const precision = ((TYPICAL_SPREAD * (scale.max - scale.min) * Z_ADVANCE) / gate.maxDrop) ** 2;
  const share = stepWeight(policy, step) / 100;
  const sampling = stepSampling(policy, step);
  const baseline = (1 - share) * sampling.baseline;
  const canary = share * sampling.canary;
  const slower = Math.min(baseline, canary);
  const toBeClear = precision * (1 / baseline + 1 / canary);
  const minimumReplies = gate.minInteractions / slower;
  const replies = Math.max(minimumReplies, Math.min(toBeClear, gate.maxInteractions / slower));
  return { minimumReplies, replies, judged: replies * (baseline + canary) };
}

function stepDuration(policy: Policy, step: number, repliesPerDay: number): number {
  const { minimumReplies, replies } = stepNeeds(policy, step);
  const timeFor = (count: number): number => (count / repliesPerDay) * DAY;
  const { minDuration, maxDuration, extendTo } = policy.step;
  const deadline = Math.max(toMs(maxDuration), Math.min(timeFor(minimumReplies), toMs(extendTo)));
  return Math.min(Math.max(toMs(minDuration), timeFor(replies)), deadline);
}

/** About how long a healthy variant takes over the whole ladder. */
export function ladderDuration(policy: Policy, repliesPerDay: number): number {
  return sum(testedSteps(policy).map((step) => stepDuration(policy, step, repliesPerDay)));
}

/** About how many replies are judged for a healthy variant, in all and in its busiest day. */
export function ladderJudging(
  policy: Policy,
  repliesPerDay: number | null,
): { total: number; busiestDay: number } {
  const steps = testedSteps(policy).map((step) => {
    const { replies, judged } = stepNeeds(policy, step);
    if (repliesPerDay === null) return { judged, perDay: Infinity };
    const perDay = (judged / replies) * repliesPerDay;
    return { judged: (perDay * stepDuration(policy, step, repliesPerDay)) / DAY, perDay };
  });
  let dayLeft = 1;
  let busiestDay = 0;
  for (const { judged, perDay } of steps.toSorted((left, right) => (left.perDay < right.perDay ? 1 : -1))) {
    busiestDay += dayLeft > 0 ? Math.min(judged, perDay * dayLeft) : 0;
    dayLeft -= judged / perDay;
  }
  return { total: sum(steps.map(({ judged }) => judged)), busiestDay };
}
