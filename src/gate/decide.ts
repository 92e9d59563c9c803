import { stepSampling, stepWeight } from "../policy/ladder.ts";
import type { Policy } from "../policy/policy.ts";
import { ARMS, type Arm } from "../split/split.ts";
import { toMs } from "../time/duration.ts";
import { type Comparison, compare, readRule } from "./compare.ts";
import { findHolds, type Hold } from "./holds.ts";
import { findSurge } from "./surge.ts";
import type { ClusterCount, Totals } from "./totals.ts";

/** Slow scores are often the bad ones, so a step lasts this many times the judges' lag. */
const LAGS_TO_WAIT = 5;

/** The evidence of one step, with the step's clock. */
export interface Window {
  step: number;
  totals: Totals;
  openedAt: number;
  paused: boolean;
  /** Time in earlier pauses, which does not count toward the deadline. */
  pausedMs: number;
  lagMs: number;
}

export type Closing = "clear" | "full" | "deadline";
export type Need = "minimums" | "confirmation" | "clarity" | "time";

export type Verdict =
  | { kind: "collect"; need: Need }
  | { kind: "hold"; holds: Hold[] }
  | { kind: "advance"; closing: Closing }
  | { kind: "abort"; code: "score-drop"; closing: Closing }
  | { kind: "abort"; code: "error-surge"; cluster: ClusterCount }
  | { kind: "abort"; code: "inconclusive"; holds: Hold[] };

export interface Reading {
  window: Window;
  comparison: Comparison;
  verdict: Verdict;
}

export function readWindow(window: Window, policy: Policy, now: number): Reading {
  const comparison = compare(window.totals, stepSampling(policy, window.step), policy);
  return { window, comparison, verdict: decide(window, comparison, policy, now) };
}

function decide(window: Window, comparison: Comparison, policy: Policy, now: number): Verdict {
  const cluster = findSurge(window.totals, surgeShare(window, policy), policy.errors);
  if (cluster) return { kind: "abort", code: "error-surge", cluster };

  const rule = readRule(comparison, policy);
  const { test, baseline, canary } = comparison;
  const close = (closing: Closing): Verdict =>
    rule === "abort" ? { kind: "abort", code: "score-drop", closing } : { kind: "advance", closing };
  if (rule === "abort" && test && test.p < test.pClear) return close("clear");

  const holds = findHolds(window.totals, policy);
  if (!window.paused && now >= deadlineOf(window, policy)) {
    return rule && holds.length === 0 ? close("deadline") : { kind: "abort", code: "inconclusive", holds };
  }
  if (holds.length > 0) return { kind: "hold", holds };
  if (!rule || !test) return { kind: "collect", need: "minimums" };

  const clearlySafe = rule === "advance" && test.pSafe < policy.gate.alpha / 2;
  const full = Math.min(baseline.interactions, canary.interactions) >= policy.gate.maxInteractions;
  const free = !window.paused && now >= freeAt(window, policy);
  if (free && (clearlySafe || full)) return close(clearlySafe ? "clear" : "full");
  if (rule === "abort") return { kind: "collect", need: "confirmation" };
  return { kind: "collect", need: clearlySafe || full ? "time" : "clarity" };
}

/** Replies in flight still follow the step before, so the larger of the two shares is the fair one. */
function surgeShare({ step }: Window, policy: Policy): number {
  return Math.max(stepWeight(policy, step), step > 1 ? stepWeight(policy, step - 1) : 0) / 100;
}

export function freeAt(window: Window, policy: Policy): number {
  return window.openedAt + Math.max(toMs(policy.step.minDuration), LAGS_TO_WAIT * window.lagMs);
}

export function deadlineOf(window: Window, policy: Policy): number {
  return window.openedAt + window.pausedMs + toMs(policy.step.maxDuration);
}

/** When an arm will have gone without a score for so long that a person should hear of it. */
export function stallAt(window: Window, policy: Policy, arm: Arm): number {
  return Math.max(window.openedAt, window.totals.arms[arm].lastScoreAt) + toMs(policy.step.stallAfter);
}

/** The next moment at which the reading can change with no new evidence. */
export function nextChangeAt(window: Window, policy: Policy, now: number): number {
  const stalls = ARMS.map((arm) => stallAt(window, policy, arm));
  return Math.min(
    ...[freeAt(window, policy), deadlineOf(window, policy), ...stalls].filter((time) => time > now),
  );
}
