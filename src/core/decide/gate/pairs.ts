import { counted } from "../../text/excerpts.ts";
import type { Policy } from "../policy/policy.ts";
import { sumGroups } from "./arm-estimate.ts";
import type { PairTotals, Totals } from "./totals.ts";

/** A step whose judge is out, or whose pairs are from too few subjects, takes this many full windows of them at most. */
const MOST_WINDOWS = 3;

/** Whether a shadow step has all the scores that it takes. */
export function isFullOfPairs(totals: Totals, { gate }: Policy): boolean {
  if (!totals.pairs || totals.arms.canary.judged < gate.maxInteractions) return false;
  return sumGroups(totals, "canary", () => 1).subjects >= gate.minSubjects;
}

/** Whole or not. */
function pairsMade({ arms, pairs }: Totals): number {
  return arms.canary.assigned + (pairs?.mismatched ?? 0);
}

/** Whether a shadow step takes no more pairs, each of which costs an answer and two verdicts. */
export function hasEnoughPairs(totals: Totals, policy: Policy): boolean {
  return isFullOfPairs(totals, policy) || pairsMade(totals) >= MOST_WINDOWS * policy.gate.maxInteractions;
}

/** Why a shadow step that lacks its minimums is not getting them, a sentence each. */
export function describeLackOfPairs(totals: Totals, policy: Policy): string[] {
  if (!totals.pairs) return [];
  const stopped = `It takes no more than these ${pairsMade(totals)} pairs. Unless their scores are still to come, mend the cause and retry.`;
  return [
    ...(totals.arms.canary.judged === 0 ? [whyNoJudgedPair(totals, totals.pairs)] : []),
    ...(hasEnoughPairs(totals, policy) ? [stopped] : []),
  ];
}

/** What the agent's code or its judge lacks. */
function whyNoJudgedPair({ arms }: Totals, { lone, mismatched, unpaired }: PairTotals): string {
  if (arms.canary.reported > 0)
    return `No judge has scored both halves of any of its ${counted(arms.canary.reported, "pair")} yet.`;
  if (mismatched > 0) return "Both halves of a pair must have the same subject and the same request.";
  if (lone.baseline > 0)
    return "No half of the canary's has come yet. It needs the same pair, and shadow: true.";
  if (lone.canary > 0) return "No half of the baseline's has come yet. It needs the same pair.";
  return (
    `No pair has come${unpaired > 0 ? `, among ${counted(unpaired, "reply", "replies")}` : " yet"}. ` +
    "The agent makes them if it calls run with the shadow option, which says that its handler may run twice."
  );
}

/** What came and decides nothing, a phrase each. */
export function describeLeftOut({ lone, mismatched, repeated, seen }: PairTotals): string[] {
  const counts: [count: number, phrase: string][] = [
    [lone.baseline, "without the canary's half"],
    [lone.canary, "without the baseline's half"],
    [mismatched, "of two different requests"],
  ];
  return [
    ...counts.filter(([count]) => count > 0).map(([count, phrase]) => `${counted(count, "pair")} ${phrase}`),
    ...(repeated > 0 ? [`${counted(repeated, "half", "halves")} sent again under a new id`] : []),
    ...(seen > 0 ? [`${counted(seen, "reply", "replies")} of the canary without shadow: true`] : []),
  ];
}
