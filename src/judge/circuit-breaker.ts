import { MINUTE } from "../core/time/duration.ts";
import type { ModelAnswer } from "../integrations/models/provider.ts";

/** After this many timeouts in a row a judge is skipped for a while, or every transcript would wait for it. */
const MAX_TIMEOUTS = 5;
const COOLDOWN_MS = 5 * MINUTE;

/** One failed call is ordinary. This many in a row are worth a warning. */
const FAILURES_TO_WARN = 3;

/** How a grading model's latest calls went. */
export interface CircuitBreaker {
  /** In a row. */
  timeouts: number;
  failures: number;
  skipsUntil: number;
}

export const CLOSED: CircuitBreaker = { timeouts: 0, failures: 0, skipsUntil: 0 };

/** A panel's only judge is never skipped. */
export function afterAnswer(
  before: CircuitBreaker,
  answer: ModelAnswer<unknown>,
  { now, isOnlyJudge }: { now: number; isOnlyJudge: boolean },
): CircuitBreaker {
  if (answer.kind !== "unavailable") return { ...before, timeouts: 0, failures: 0 };
  const timeouts = answer.hasTimedOut ? before.timeouts + 1 : 0;
  const opens = timeouts >= MAX_TIMEOUTS && !isOnlyJudge;
  return {
    timeouts,
    failures: before.failures + 1,
    skipsUntil: opens ? now + COOLDOWN_MS : before.skipsUntil,
  };
}

export function isFailing({ timeouts, failures }: CircuitBreaker): boolean {
  return timeouts > 0 || failures >= FAILURES_TO_WARN;
}
