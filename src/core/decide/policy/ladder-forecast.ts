import { sum } from "simple-statistics";
import { DAY, toMs } from "../../time/duration.ts";
import { Z_ADVANCE } from "../gate/forecast.ts";
import { stepSampling, stepWeight, testedSteps } from "./ladder.ts";
import type { Policy } from "./policy.ts";

// Rough figures for what a whole rollout will take. No verdict depends on them.

/** The spread of judge scores as a share of the scale, widened for the likeness of one subject's scores. */
const TYPICAL_SPREAD = 0.36;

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
