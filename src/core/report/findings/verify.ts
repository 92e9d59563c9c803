import jStat from "jstat";
import { sum } from "simple-statistics";
import { formatScore } from "../../decide/gate/format.ts";
import { directionOf } from "../../decide/policy/scale.ts";
import { HOUR } from "../../time/duration.ts";
import { MIN_SUBJECTS, RISE, RISE_ALPHA } from "./detect.ts";
import type { DropFault, Fault, RateFault } from "./fault.ts";
import { partsOf } from "./finding-key.ts";
import { average, type Measure, measure, rateOf, riseP } from "./measure.ts";
import type { TrafficSummary } from "./traffic-summary.ts";
import { formatPercent } from "./urgency.ts";

/** A fix is verified when a fault that was still there would look this good less often than this. */
const FIX_ALPHA = 0.01;
/** The same, and {@link RISE_ALPHA}, in standard errors. */
const FIX_Z = 2.33;
const RISE_Z = 4.26;
const MIN_JUDGED = 30;

/** Six hours can verify a fix only if this share of the fault's occurrences falls in them. An even spread gives 0.25. */
const MIN_SHARE_TO_VERIFY = 0.1;
const VERIFY_HOURS = 6;

export interface FaultCheck {
  /** `seen` could still be chance, and `confirmed` could not. `unproven` is too little traffic to call it gone. */
  result: "gone" | "unproven" | "seen" | "confirmed";
  /** The numbers, as a sentence. */
  evidence: string;
}

/** The hours before `now` that verify a fix: six, or a whole day if the fault occurs mostly at other times of day. */
export function hoursToVerify(fault: Fault, now: number): number {
  if (fault.kind !== "rate" || !fault.profile) return VERIFY_HOURS;
  const start = Math.round(now / HOUR - VERIFY_HOURS) % 24;
  const twoDays = [...fault.profile, ...fault.profile];
  const share = sum(twoDays.slice(start, start + VERIFY_HOURS));
  return share < MIN_SHARE_TO_VERIFY ? 24 : VERIFY_HOURS;
}

export function checkFault(fault: Fault, summary: TrafficSummary): FaultCheck {
  if (fault.kind === "unmeasured")
    return {
      result: "unproven",
      evidence: `Triage does not measure ${fault.label}, so close this ticket by hand.`,
    };
  const subjects = sum(summary.map((group) => group.subjects));
  const check = fault.kind === "rate" ? checkRate(fault, summary) : checkDrop(fault, summary);
  // Replies to a few subjects, such as a health probe, prove nothing.
  if (subjects >= MIN_SUBJECTS || check.result === "seen") return check;
  return { result: "unproven", evidence: `Fewer than ${MIN_SUBJECTS} subjects were served.` };
}

function checkRate({ findingKey, faulty, usual }: RateFault, summary: TrafficSummary): FaultCheck {
  const now = measure(summary, findingKey);
  const checked = `${now.checked} ${partsOf(findingKey).kind === "poor" ? "judged replies of its kind" : "replies"}`;
  const expected = rateOf(faulty) * now.checked;
  const usualNote = usual?.seen ? ` The usual rate is ${formatPercent(rateOf(usual))}.` : "";
  const evidence =
    `It occurred ${now.seen} ${now.seen === 1 ? "time" : "times"} in ${checked}, ` +
    `where the faulty rate of ${formatPercent(rateOf(faulty))} would give about ${Math.round(expected)}.${usualNote}`;

  const usualRate = usual ? rateOf(usual) : 0;
  if (rateOf(now) > RISE * usualRate) {
    const isBeyondChance = now.subjects >= MIN_SUBJECTS && (!usual || riseP(now, usual) < RISE_ALPHA);
    return { result: isBeyondChance ? "confirmed" : "seen", evidence };
  }
  return { result: chanceOfSoFew(now.seen, expected, faulty) < FIX_ALPHA ? "gone" : "unproven", evidence };
}

/** The Poisson chance that a fault which is still there occurs at most `seen` times. */
function chanceOfSoFew(seen: number, expected: number, faulty: Measure): number {
  // A fault that came many times to each subject is easier to miss, so each occurrence counts for less.
  const weight = faulty.seen === 0 ? 0 : faulty.evidence / faulty.seen;
  if (expected * weight > 0) return 1 - jStat.lowRegGamma(seen * weight + 1, expected * weight);
  return 1;
}

function checkDrop(
  { baselineMean, maxDrop, category, scale }: DropFault,
  summary: TrafficSummary,
): FaultCheck {
  const now = average(summary, category);
  if (!now || now.judged < MIN_JUDGED)
    return { result: "unproven", evidence: `Only ${now?.judged ?? 0} replies were judged.` };
  const show = (score: number): string => formatScore(score, maxDrop);
  const replies = category ? `${category} replies` : "replies";
  const evidence =
    `${now.judged} judged ${replies} average ${show(now.mean)}, ` +
    `and the baseline at the rollback averaged ${show(baselineMean)}.`;
  const drop = directionOf(scale ?? {}) * (baselineMean - now.mean);
  if (drop >= maxDrop) return { result: drop > RISE_Z * now.se ? "confirmed" : "seen", evidence };
  return { result: drop + FIX_Z * now.se < maxDrop ? "gone" : "unproven", evidence };
}
