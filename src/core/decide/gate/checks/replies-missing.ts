import { SECOND } from "../../../time/duration.ts";
import { ARMS, type ByArm } from "../../split/split.ts";
import { findGap } from "../coverage.ts";
import { formatShare } from "../format.ts";
import { seriesKey } from "../guardrails/series-key.ts";
import { deadlineOf } from "../step-window.ts";
import { COVERED, replyCoverage, reportedShares } from "../window-coverage.ts";
import { type CheckInput, type Hold, hasHadItsTime } from "./check.ts";

/** A request that hangs is a failure, and two points more of those are a surge. */
const TEST = { tolerated: 0.02, alpha: 1e-5 };
/** Replies are taken to be under way for this many times their average latency. */
const LATENCIES_UNDER_WAY = 2;
/** Where no latency is reported, for this long, and at most this share of them. */
const WITHOUT_LATENCY = { ms: 20 * SECOND, share: 0.1 };

/** Holds when the clients' assignments end in a report clearly less often in one arm, as when requests hang. */
export function checkRepliesMissing(input: CheckInput): Hold | null {
  const missing = hasHadItsTime(input) ? findMissingReplies(input) : null;
  if (!missing || missing.baseline + missing.canary <= TEST.tolerated + shareUnderWay(input)) return null;
  const reported = reportedShares(input.window.totals);
  const due = input.window.kind === "shadow" ? "halves" : "assignments";
  return {
    code: "replies-missing",
    missingShare: missing,
    missesReplies: true,
    message:
      `Replies are going missing: ${formatShare(reported.canary)} of the canary's ${reported.canary.of} ${due} ` +
      `were reported, and ${formatShare(reported.baseline)} of the baseline's. Look for requests that hang or crash ` +
      "before they are reported, and report those as failed.",
  };
}

/** What each arm lacks, if one clearly does. Those replies may still be under way. */
export function findMissingReplies({ window, policy }: CheckInput): ByArm<number> | null {
  const { totals, earlier } = window;
  if (ARMS.some((arm) => totals.arms[arm].assigned < policy.gate.minInteractions)) return null;
  return findGap(replyCoverage(totals), earlier.coverage[COVERED.replies], TEST);
}

function shareUnderWay({ window, guardrails, policy, now }: CheckInput): number {
  if (now >= deadlineOf(window, policy)) return 0;
  const age = Math.max(1, now - window.openedAt);
  const latency = guardrails.find(({ key }) => key === seriesKey("metric", "latencyMs"))?.sizes.capped;
  if (!latency) return Math.min(WITHOUT_LATENCY.share, WITHOUT_LATENCY.ms / age);
  return (LATENCIES_UNDER_WAY * Math.max(latency.baseline, latency.canary)) / age;
}
