import { MINUTE } from "../../time/duration.ts";
import type { Arm } from "../split/split.ts";
import { reweighSubject } from "./count-error-rates.ts";
import { countTowardSplit } from "./count-split.ts";
import type { SubjectTotals, Totals } from "./totals.ts";

/** Replies in flight, and clients that are slow to fetch a new split, follow the old weight for a while. */
export const SPLIT_GRACE = MINUTE;

export interface Reply {
  arm: Arm;
  failed: boolean;
  isJudged: boolean;
  /** Whether `isSampled` picks it at its arm's rate. */
  isSampled: boolean;
}

/** Adds a reported interaction to the totals in place or, with a sign of -1, takes it out. */
export function countReply(totals: Totals, reply: Reply, sign: 1 | -1 = 1): void {
  const armTotals = totals.arms[reply.arm];
  armTotals.reported += sign;
  if (reply.failed) armTotals.failed += sign;
  if (reply.failed || !reply.isSampled) return;
  armTotals.sampled += sign;
  if (reply.isJudged) armTotals.sampledAndJudged += sign;
}

export interface Arrival {
  arm: Arm;
  /** How long the window had been open when the reply was served. */
  windowAge: number;
  /** The canary's percentage in that window. */
  weight: number;
  /** When its report arrived. */
  now: number;
}

/** Counts a newly reported reply's subject toward the check of the split, once in each round. */
export function countArrival(totals: Totals, subject: SubjectTotals, arrival: Arrival): void {
  if (arrival.windowAge < SPLIT_GRACE || subject.splitRound === totals.split.round) return;
  subject.splitRound = totals.split.round;
  countTowardSplit(totals.split, arrival.arm, arrival.weight / 100, arrival.now);
}

/** Notes that an arm served a subject or, with a sign of -1, takes that back. */
export function countReach(totals: Totals, subject: SubjectTotals, arm: Arm, sign: 1 | -1 = 1): void {
  const { reach } = totals;
  const { interactions } = subject;
  const wasReached = interactions[arm] > 0;
  interactions[arm] += sign;
  reweighSubject(totals, subject, arm, interactions[arm] - sign);
  const isReached = interactions[arm] > 0;
  if (isReached === wasReached) return;
  reach[arm] += sign;
  const otherArm = arm === "canary" ? "baseline" : "canary";
  if (interactions[otherArm] > 0) reach.both += sign;
}
