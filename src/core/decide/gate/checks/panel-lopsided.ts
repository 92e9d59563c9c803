import { type ByArm, byArm } from "../../split/split.ts";
import { entryFor } from "../count-scores.ts";
import type { Share } from "../distributions.ts";
import { addByArm } from "../figure.ts";
import { formatShare } from "../format.ts";
import { lopsidedJudges, sharesOf } from "../judge-mix.ts";
import type { Totals } from "../totals.ts";
import { rateOf } from "../window-coverage.ts";
import { type CheckInput, type Hold, hasEnoughScores } from "./check.ts";

/** Holds when one judge scores far more of one arm than of the other. */
export function checkPanelLopsided(input: CheckInput): Hold | null {
  if (!hasEnoughScores(input)) return null;
  const totals = withOneSidedScores(input.window.totals);
  const lopsided = lopsidedJudges(totals, input.window.sampling);
  const [judge] = lopsided;
  if (!judge) return null;
  const shares = sharesOf(judge, totals);
  return {
    code: "panel-lopsided",
    judges: lopsided.map(({ name }) => name),
    missingShare: byArm((arm) => Math.max(...lopsided.map((one) => missingOf(sharesOf(one, totals))[arm]))),
    message:
      `The panel is lopsided: judge "${judge.name}" scored ${formatShare(shares.canary)} of the canary's ` +
      `judged interactions and ${formatShare(shares.baseline)} of the baseline's.`,
  };
}

/** A shadow step counts a judge only where it scored both halves, which would hide that it fails on one arm. */
function withOneSidedScores(totals: Totals): Totals {
  if (!totals.pairs) return totals;
  const judges = structuredClone(totals.judges);
  for (const { name, count } of totals.pairs.oneSided) {
    const entry = entryFor(judges, name);
    entry.count = addByArm(entry.count, count);
  }
  return { ...totals, judges };
}

function missingOf(shares: ByArm<Share>): ByArm<number> {
  return byArm((arm) => 1 - rateOf(shares[arm]) / Math.max(rateOf(shares.baseline), rateOf(shares.canary)));
}
