import { QUALITIES, type Quality } from "../../decide/policy/scale.ts";
import { DAY, HOUR } from "../../time/duration.ts";

// A round is a sequential test of whether a judge catches more or fewer than 60% of its controls.
// The error rates of these numbers are in docs/judging.md.
const CATCH_POINTS = 2;
const MISS_POINTS = -3;
const POINTS_TO_PASS = 16;
const POINTS_TO_FLAG = -24;
/** More than to pass, since a flagged judge has many rounds in which to be lucky. */
const POINTS_TO_CLEAR = 24;
/** A round that is still open after this many controls ends, and changes nothing. */
const MAX_CONTROLS = 60;

export type ControlOutcome = "caught" | "missed" | "unanswered";
type Round = Record<ControlOutcome, number>;

/** How one judge has done on controls. */
export interface ControlRecord {
  isFlagged: boolean;
  round: Round;
  lastRound: (Round & { endedAt: number }) | null;
}

const EMPTY_ROUND: Round = { caught: 0, missed: 0, unanswered: 0 };
export const NO_CONTROLS: ControlRecord = { isFlagged: false, round: EMPTY_ROUND, lastRound: null };

/** Whether a judge graded a wrong reply clearly lower: below the real one, and not as one that does the job. */
export function isClearlyLower(wrong: Quality, real: Quality): boolean {
  const rank = (quality: Quality): number => QUALITIES.indexOf(quality);
  return rank(wrong) < rank(real) && rank(wrong) < rank("good");
}

/** A judge has a round each day, or each hour while it is flagged. */
export function isInRound({ isFlagged, lastRound }: ControlRecord, now: number): boolean {
  return lastRound === null || now >= lastRound.endedAt + (isFlagged ? HOUR : DAY);
}

export function addOutcome(record: ControlRecord, outcome: ControlOutcome, now: number): ControlRecord {
  // Controls that were under way when the round ended count for nothing.
  if (!isInRound(record, now)) return record;
  const round = { ...record.round, [outcome]: record.round[outcome] + 1 };
  const end = (isFlagged: boolean): ControlRecord => ({
    isFlagged,
    round: EMPTY_ROUND,
    lastRound: { ...round, endedAt: now },
  });
  const points = CATCH_POINTS * round.caught + MISS_POINTS * round.missed;
  if (points <= POINTS_TO_FLAG) return end(true);
  if (points >= (record.isFlagged ? POINTS_TO_CLEAR : POINTS_TO_PASS)) return end(false);
  if (round.caught + round.missed + round.unanswered >= MAX_CONTROLS) return end(record.isFlagged);
  return { ...record, round };
}

/** Whether the judge has given a verdict on a control in this round or the last. */
export function hasGradedControls({ round, lastRound }: ControlRecord): boolean {
  return [round, lastRound ?? EMPTY_ROUND].some(({ caught, missed }) => caught + missed > 0);
}
