import { byArm } from "../../split/split.ts";
import { findGap } from "../coverage.ts";
import { formatShare } from "../format.ts";
import { COVERED, judgedShares, rateOf, scoreCoverage } from "../window-coverage.ts";
import { type CheckInput, type Hold, hasEnoughScores } from "./check.ts";

/** An arm may be judged this much less than the other, for the rate that it was asked at. */
const TOLERATED_LOSS = 0.05;
/** The check is made after every score, so it is strict wherever it has the power to be. */
const ALPHA = { strict: 1e-5, loose: 1e-3 };

/** Holds when replies that should have been judged are not, in one arm more than in the other. */
export function checkScoresMissing(input: CheckInput): Hold | null {
  if (!hasEnoughScores(input)) return null;
  const { window } = input;
  const { sampling } = window;
  const { coverage, isNoisy } = scoreCoverage(window.totals, sampling);
  const test = { tolerated: TOLERATED_LOSS, alpha: isNoisy ? ALPHA.loose : ALPHA.strict };
  const missing = findGap(coverage, window.earlier.coverage[COVERED.scores], test);
  if (!missing) return null;

  const judged = judgedShares(window.totals);
  const asked = byArm((arm) => formatShare({ count: sampling[arm], of: 1 }));
  return {
    code: "scores-missing",
    missingShare: byArm((arm) => Math.min(missing[arm], 1 - rateOf(judged[arm]))),
    message:
      `Scores are going missing: ${formatShare(judged.canary)} of the canary's replies were judged and ` +
      `${formatShare(judged.baseline)} of the baseline's, where ${asked.canary} and ${asked.baseline} were asked for. ` +
      "Check whether the judge fails on some replies. If it samples at rates of its own, set them as the policy's sampling.",
  };
}
