import { counted } from "../../text/excerpts.ts";
import type { Policy } from "../policy/policy.ts";
import { sumGroups } from "./arm-estimate.ts";
import type { PairTotals, Totals } from "./totals.ts";

/** A step whose judge is out, or whose pairs are from too few subjects, takes this many full windows of them at most. */
const MOST_WINDOWS = 3;

/** Whether a shadow step can do without more pairs, each of which costs an answer and two verdicts. */
export function hasEnoughPairs(totals: Totals, { gate }: Policy): boolean {
  const { reported, judged } = totals.arms.canary;
  const { subjects } = sumGroups(totals, "canary", () => 1);
  const isFull = judged >= gate.maxInteractions && subjects >= gate.minSubjects;
  return isFull || reported >= MOST_WINDOWS * gate.maxInteractions;
}

/** Whether a shadow step gets no more scores because it has all that it takes. */
export function isFullOfPairs(totals: Totals, policy: Policy): boolean {
  return (
    totals.pairs !== undefined &&
    totals.arms.canary.judged >= policy.gate.maxInteractions &&
    hasEnoughPairs(totals, policy)
  );
}

/** What the agent's code or its judge lacks, while a shadow step has no judged pair. */
export function describeLackOfPairs({ arms, pairs }: Totals): string | null {
  if (!pairs || arms.canary.judged > 0) return null;
  const { lone, mismatched, unpaired } = pairs;
  if (arms.canary.reported > 0)
    return `No judge has scored both halves of any of its ${counted(arms.canary.reported, "pair")} yet.`;
  if (mismatched > 0)
    return "Both halves of a pair must have the same subject and the same last user message.";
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
