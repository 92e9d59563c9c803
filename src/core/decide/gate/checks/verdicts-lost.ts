import { byArm } from "../../split/split.ts";
import { sharesDifferP } from "../distributions.ts";
import { formatShare } from "../format.ts";
import type { CheckInput, Hold } from "./check.ts";

const TOLERATED_GAP = 0.02;
const ALPHA = 0.001;

/** Holds when the built-in panel fails on the canary's transcripts more often than on the baseline's. */
export function checkVerdictsLost({ window }: CheckInput): Hold | null {
  const { asked, unanswered } = window.totals.panel;
  const lost = byArm((arm) => ({ count: unanswered[arm], of: asked[arm] }));
  const missingShare = byArm((arm) => unanswered[arm] / asked[arm]);
  const isWorse = missingShare.canary - missingShare.baseline > TOLERATED_GAP;
  if (!isWorse || sharesDifferP(lost.baseline, lost.canary) >= ALPHA) return null;
  return {
    code: "verdicts-lost",
    missingShare,
    message:
      `Scores are being lost: the panel gave no verdict on ${formatShare(lost.canary)} of the canary's ` +
      `transcripts, against ${formatShare(lost.baseline)} of the baseline's.`,
  };
}
