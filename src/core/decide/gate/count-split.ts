import { MINUTE } from "../../time/duration.ts";
import type { Arm, ByArm } from "../split/split.ts";
import { logE } from "./distributions.ts";
import { type SplitCount, zeroByArm } from "./totals.ts";

export const SPLIT_RATIOS = [1 / 2, 4 / 5, 9 / 10, 10 / 9, 5 / 4, 2];
const TOLERATED_FACTOR = 1.5;
const EVIDENCE_NEEDED = Math.log(1000);

/** In a count that expects fewer than this in the smaller arm, no whole number may be within the factor. */
const MIN_EXPECTED = 10;

/** Where each arm reports for itself, one's batch or backlog comes first. The other's has this long to follow. */
const OTHER_ARM_WAIT_MS = MINUTE;

/** From when a count that is still off shows that the split is. */
export function splitConfirmedAt({ suspectedAt = Infinity }: SplitCount): number {
  return suspectedAt + OTHER_ARM_WAIT_MS;
}

/** Counts a subject, in place, and raises or clears the finding that the arms are not getting their shares. */
export function countTowardSplit(split: SplitCount, arm: Arm, share: number, now: number): void {
  const { subjects, off } = split;
  subjects[arm]++;
  const factor = (subjects.canary * (1 - share)) / (subjects.baseline * share);
  const isOff = factor > TOLERATED_FACTOR || factor < 1 / TOLERATED_FACTOR;

  if (off) {
    // The hold is reviewed once as many subjects have come as it took to raise it.
    const needed = Math.max(size(off), MIN_EXPECTED / Math.min(share, 1 - share));
    if (size(subjects) < needed) return;
  } else {
    const isProven =
      isOff && logE(SPLIT_RATIOS, subjects.canary, subjects.baseline, share) >= EVIDENCE_NEEDED;
    split.suspectedAt = isProven ? (split.suspectedAt ?? now) : undefined;
    if (now < splitConfirmedAt(split)) return;
  }
  split.suspectedAt = undefined;
  split.off = isOff ? subjects : null;
  split.subjects = zeroByArm();
  split.round++;
}

function size(subjects: ByArm<number>): number {
  return subjects.baseline + subjects.canary;
}
