import { byArm } from "../../split/split.ts";
import type { CheckInput, Hold } from "./check.ts";

export const SCORES_LOST = "scores-lost";

const TOLERATED_SHARE = 0.02;

/** Holds when records are being refused, as unreadable or off the scale. */
export function checkScoresLost({ window, policy }: CheckInput): Hold | null {
  const { arms } = window.totals;
  const { baseline, canary } = arms;
  const refused = baseline.refused + canary.refused;
  const sent = refused + baseline.scores + canary.scores;
  // Measured against the scores that the window needs too, so that one early bad score raises no alert.
  if (refused <= TOLERATED_SHARE * Math.max(sent, 2 * policy.gate.minInteractions)) return null;
  const { min, max } = policy.scale;
  return {
    code: SCORES_LOST,
    missingShare: byArm((arm) => arms[arm].refused / Math.max(1, arms[arm].refused + arms[arm].scores)),
    message:
      `Scores are being lost: ${refused} of ${sent} records were refused, as unreadable or off their scale. ` +
      `Fix the reporter or the source's scale, or set the policy's scale, which is ${min} to ${max}, and retry.`,
  };
}
