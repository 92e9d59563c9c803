import { sum } from "simple-statistics";
import { DAY, toMs } from "../../time/duration.ts";
import { Z_ADVANCE } from "../gate/forecast.ts";
import { shadowRate, stepName, stepSampling, stepWeight, testedSteps } from "./ladder.ts";
import { type Policy, SHADOW } from "./policy.ts";

// Rough figures for what a whole rollout will take. No verdict depends on them.

/** The spread of judge scores as a share of the scale, widened for the likeness of one subject's scores. */
const TYPICAL_SPREAD = 0.36;

/** The same for the difference between two answers to one request. */
const TYPICAL_PAIR_SPREAD = 0.3;

interface StepNeeds {
  minimumReplies: number;
  replies: number;
  judged: number;
  /** The step judges no more than this, however long it lasts. */
  mostJudged: number;
}

/** How many scores of this spread it takes for a pass to be clear. */
function scoresToBeClear(spread: number, { gate, scale }: Policy): number {
  return ((spread * (scale.max - scale.min) * Z_ADVANCE) / gate.maxDrop) ** 2;
}

function shadowNeeds(policy: Policy): StepNeeds {
  const { minInteractions, maxInteractions } = policy.gate;
  const pairs = Math.max(
    minInteractions,
    Math.min(scoresToBeClear(TYPICAL_PAIR_SPREAD, policy), maxInteractions),
  );
  const rate = shadowRate(policy);
  return {
    minimumReplies: minInteractions / rate,
    replies: pairs / rate,
    judged: 2 * pairs,
    mostJudged: 2 * maxInteractions,
  };
}

/** What a healthy variant needs at one step. */
function stepNeeds(policy: Policy, step: number): StepNeeds {
  if (stepName(policy, step) === SHADOW) return shadowNeeds(policy);
  const { gate } = policy;
  const precision = scoresToBeClear(TYPICAL_SPREAD, policy);
  const share = stepWeight(policy, step) / 100;
  const sampling = stepSampling(policy, step);
  const baseline = (1 - share) * sampling.baseline;
  const canary = share * sampling.canary;
  const slower = Math.min(baseline, canary);
  const toBeClear = precision * (1 / baseline + 1 / canary);
  const minimumReplies = gate.minInteractions / slower;
  const replies = Math.max(minimumReplies, Math.min(toBeClear, gate.maxInteractions / slower));
  return { minimumReplies, replies, judged: replies * (baseline + canary), mostJudged: Infinity };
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

function stepJudging(
  policy: Policy,
  step: number,
  repliesPerDay: number | null,
): { judged: number; perDay: number } {
  const { replies, judged, mostJudged } = stepNeeds(policy, step);
  if (repliesPerDay === null) return { judged, perDay: Infinity };
  const perDay = (judged / replies) * repliesPerDay;
  return { judged: Math.min(mostJudged, (perDay * stepDuration(policy, step, repliesPerDay)) / DAY), perDay };
}

/** About how many requests a healthy variant answers unseen. Null without a shadow step. */
export function shadowPairs(policy: Policy, repliesPerDay: number | null): number | null {
  return stepName(policy, 1) === SHADOW ? stepJudging(policy, 1, repliesPerDay).judged / 2 : null;
}

/** About how many replies are judged for a healthy variant, in all and in its busiest day. */
export function ladderJudging(
  policy: Policy,
  repliesPerDay: number | null,
): { total: number; busiestDay: number } {
  const steps = testedSteps(policy).map((step) => stepJudging(policy, step, repliesPerDay));
  let dayLeft = 1;
  let busiestDay = 0;
  for (const { judged, perDay } of steps.toSorted((left, right) => (left.perDay < right.perDay ? 1 : -1))) {
    busiestDay += dayLeft > 0 ? Math.min(judged, perDay * dayLeft) : 0;
    dayLeft -= judged / perDay;
  }
  return { total: sum(steps.map(({ judged }) => judged)), busiestDay };
}
