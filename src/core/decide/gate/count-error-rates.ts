import type { Arm } from "../split/split.ts";
import { SUBJECT_CAP, type SubjectTotals, type Totals, zeroByArm } from "./totals.ts";

// For the rate of an error per reply, a subject's replies count up to the cap, with its errors in proportion.
// So one that retries without end, or one that never fails, cannot hide a surge.

function weightAt(interactions: number): number {
  return Math.min(1, SUBJECT_CAP / Math.max(1, interactions));
}

/** Adds one of a subject's errors in place or, with a sign of -1, takes it out. */
export function countErrorReply(
  totals: Totals,
  subject: SubjectTotals,
  cluster: string,
  arm: Arm,
  sign: 1 | -1,
): void {
  totals.errorReplies[cluster] ??= zeroByArm();
  totals.errorReplies[cluster][arm] += sign * weightAt(subject.interactions[arm]);
}

/** Weighs a subject's replies and errors again, in place, after its interactions on an arm have changed from `before`. */
export function reweighSubject(totals: Totals, subject: SubjectTotals, arm: Arm, before: number): void {
  const after = subject.interactions[arm];
  totals.cappedReplies[arm] += Math.min(after, SUBJECT_CAP) - Math.min(before, SUBJECT_CAP);
  const change = weightAt(after) - weightAt(before);
  if (change === 0) return;
  for (const [cluster, hits] of Object.entries(subject.errors)) {
    const replies = totals.errorReplies[cluster];
    if (replies) replies[arm] += change * hits[arm];
  }
}
