import jStat from "jstat";
import { mean, sampleVariance, sum } from "simple-statistics";
import { toMs } from "../../time/duration.ts";
import type { Guardrail } from "../policy/guardrails.ts";
import type { Policy } from "../policy/policy.ts";
import { directionOf } from "../policy/scale.ts";
import { categoryOf } from "./count-scores.ts";
import { formatScore, formatShare } from "./format.ts";
import { describeGuardrails } from "./guardrails/describe-guardrail.ts";
import type { Breakdown, Totals } from "./totals.ts";
import { type WatchedReply, watchGuardrails } from "./watch-guardrails.ts";

// After a promotion there is no control arm, and traffic changes through the day. So a variant is compared with
// its own figures from the rollout, and only a large fall counts.

/** The newest replies are tested in runs that double in length, so that a sudden fall is not diluted. */
const SHORTEST_RUN = 25;
const MIN_JUDGED = 50;
/** A category or judge needs this many scores from the rollout to be compared with. */
const MIN_IN_REFERENCE = 20;
/** The tests are repeated all day, so they are strict. */
const FALL_Z = 4;
const FAILURE_ALPHA = 1e-7;
/** Failures must be this far above the rollout's rate, besides the policy's `errors.minRatio` times it. */
const FAILURE_GAP = 0.02;

export interface WatchInput {
  /** The totals of the rollout's steps. */
  windows: Totals[];
  /** The newest replies since the promotion, and the newest judged ones, newest first. */
  replies: WatchedReply[];
  judged: WatchedReply[];
  policy: Policy;
  /** How long ago it was promoted. */
  watchedMs: number;
}

/** A `harm` is past a guardrail that would only have paused the rollout. */
export interface WatchFinding {
  kind: "fall" | "harm" | "nothing-to-compare";
  message: string;
}

/** How a promoted variant has got much worse, and what cannot be told. The gravest comes first. */
export function readWatch(input: WatchInput): WatchFinding[] {
  const judged = withoutJudgesHabits(input);
  const falls = compareScores(judged, input);
  const tripped = watchGuardrails(input.windows, { replies: input.replies, judged }, input.policy);
  const describeTripped = (action: Guardrail["action"]): string | null => {
    const readings = tripped.filter(({ guardrail }) => guardrail?.action === action);
    if (readings.length === 0) return null;
    return `Its newest replies are past a guardrail, against its own in the rollout: ${describeGuardrails(readings)}.`;
  };
  const findings = [
    {
      kind: "fall",
      message: findFailureSurge(input) ?? findScoreFall(falls, input) ?? describeTripped("abort"),
    },
    { kind: "harm", message: describeTripped("pause") },
    { kind: "nothing-to-compare", message: whyNoComparison(falls, input) },
  ] as const;
  return findings.flatMap(({ kind, message }) => (message ? { kind, message } : []));
}

function whyNoComparison(
  falls: number[],
  { windows, replies, judged, policy, watchedMs }: WatchInput,
): string | null {
  // One that was promoted by hand was never promised a comparison.
  if (judgedIn(windows) < policy.gate.minInteractions) return null;
  const isUnjudged = judged.length === 0 && replies.length >= policy.gate.minInteractions;
  if (isUnjudged && watchedMs >= toMs(policy.step.stallAfter))
    return "None of its newest replies has a score.";
  const subjects = newestOfEachSubject(judged).length;
  if (subjects < MIN_JUDGED || falls.length >= subjects / 2) return null;
  return (
    `${subjects - falls.length} of its ${subjects} newest scores are from a judge or in a category that the rollout ` +
    "did not have, as when one is renamed."
  );
}

/** The judged replies with the scores of the rollout's own judges, each less how high that judge scored there. */
function withoutJudgesHabits({ windows, judged }: WatchInput): WatchedReply[] {
  const byJudge = canaryMeans(windows.flatMap(({ judges }) => judges));
  const meanBefore = meanIn(windows);
  return judged.map((reply) => ({
    ...reply,
    scores: reply.scores.flatMap((one) => {
      const usual = byJudge.get(one.judge);
      return usual === undefined ? [] : { ...one, score: one.score - usual + meanBefore };
    }),
  }));
}

function judgedIn(windows: Totals[]): number {
  return sum(windows.map(({ arms }) => arms.canary.judged));
}

function meanIn(windows: Totals[]): number {
  return sum(windows.map(({ arms }) => arms.canary.sum)) / judgedIn(windows);
}

/** Each subject counts once, with its newest reply, so that one user's retries are no surge. */
function newestOfEachSubject(replies: WatchedReply[]): WatchedReply[] {
  const seen = new Set<string>();
  return replies.filter(({ subject }) => {
    if (subject === null) return true;
    const isNew = !seen.has(subject);
    seen.add(subject);
    return isNew;
  });
}

function newestRuns<Item>(items: Item[], shortest: number): Item[][] {
  const runs: Item[][] = [];
  for (let length = shortest; length < items.length; length *= 2) runs.push(items.slice(0, length));
  return items.length >= shortest ? [...runs, items] : runs;
}

function findFailureSurge({ windows, replies, policy }: WatchInput): string | null {
  const before = {
    count: sum(windows.map(({ arms }) => arms.canary.failed)),
    // A score that stood alone is a reply that did not fail.
    of: sum(windows.map(({ arms }) => Math.max(arms.canary.reported, arms.canary.judged))),
  };
  // With few replies in the rollout, its rate is taken to be up to a tenth.
  const usual = (before.count + 1) / (before.of + 10);
  const tolerated = Math.max(policy.errors.minRatio * usual, usual + FAILURE_GAP);
  for (const run of newestRuns(newestOfEachSubject(replies), SHORTEST_RUN)) {
    const count = run.filter(({ failed }) => failed).length;
    if (count < policy.errors.minSubjects || count <= tolerated * run.length) continue;
    if (jStat.ibeta(tolerated, count, run.length - count + 1) >= FAILURE_ALPHA) continue;
    return `Replies to ${count} of its last ${run.length} subjects failed, against ${formatShare(before)} of its replies in the rollout.`;
  }
  return null;
}

/** How much worse each subject's newest score is than like ones in the rollout, where there were any. */
function compareScores(judged: WatchedReply[], { windows, policy }: WatchInput): number[] {
  if (judgedIn(windows) < policy.gate.minInteractions) return [];
  const meanBefore = meanIn(windows);
  const byCategory = canaryMeans(windows.flatMap(({ categories }) => categories));

  // Each score is held against what was given in its category, so a shift in that mix is no fall either.
  return newestOfEachSubject(judged).flatMap(({ scores }) => {
    const category = categoryOf(scores);
    const usual = category === null ? meanBefore : byCategory.get(category);
    if (usual === undefined || scores.length === 0) return [];
    return directionOf(policy.scale) * (usual - mean(scores.map(({ score }) => score)));
  });
}

function findScoreFall(falls: number[], { windows, policy }: WatchInput): string | null {
  const { maxDrop } = policy.gate;
  for (const run of newestRuns(falls, MIN_JUDGED)) {
    const fall = mean(run);
    const se = Math.sqrt(sampleVariance(run) * (1 / run.length + 1 / judgedIn(windows)));
    if (fall < 2 * maxDrop || fall - maxDrop < FALL_Z * se) continue;
    return (
      `Its last ${run.length} judged replies score ${formatScore(fall, maxDrop)} worse than like ones in the rollout, ` +
      `where it averaged ${formatScore(meanIn(windows), maxDrop)} (limit ${formatScore(2 * maxDrop, maxDrop)}).`
    );
  }
  return null;
}

/** The canary's average under each name, over all steps. */
function canaryMeans(breakdowns: Breakdown[]): Map<string, number> {
  const means = new Map<string, number>();
  for (const name of new Set(breakdowns.map((one) => one.name))) {
    const own = breakdowns.filter((one) => one.name === name);
    const count = sum(own.map((one) => one.count.canary));
    if (count >= MIN_IN_REFERENCE) means.set(name, sum(own.map((one) => one.sum.canary)) / count);
  }
  return means;
}
