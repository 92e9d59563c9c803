import jStat from "jstat";
import { mean, sum } from "simple-statistics";
import { SLACK, testPairedDrops } from "../../decide/gate/drop-test.ts";
import { formatP, formatScore } from "../../decide/gate/format.ts";
import type { Scale } from "../../decide/policy/policy.ts";
import { directionOf, isAtWorstEnd } from "../../decide/policy/scale.ts";
import { counted } from "../../text/excerpts.ts";

/** With fewer, the t-test cannot be trusted on scores that take a few values. */
export const MIN_PAIRS = 30;
/** With more of the cases left out of the comparison, what remains may not stand for them. */
export const MAX_LOST_SHARE = 0.1;
/** Past this, more cases are no practical advice. */
const MOST_PAIRS_TO_ADVISE = 10_000;

export interface PairedRule {
  maxDrop: number;
  alpha: number;
  scale: Scale;
}

/** One case's scores on both sides. */
export interface Pair {
  before: number;
  after: number;
}

export interface PairedTest {
  result: "passed" | "failed" | "unclear";
  pairs: number;
  before: number;
  after: number;
  /** How much worse the average is afterwards. */
  drop: number;
  se: number;
  /** Two-sided, which leaves a part of `alpha` for the replay's test of unanswered cases. */
  p: number;
  /** For an unclear result, about how many more cases would settle it. Null if no practical number would. */
  moreCases: number | null;
}

/** What the gate's paired test says of a replay's cases. It needs one pair at least. */
export function testPairs(pairs: Pair[], { maxDrop, alpha, scale }: PairedRule): PairedTest {
  const n = pairs.length;
  const drops = pairs.map(({ before, after }) => directionOf(scale) * (before - after));
  const total = sum(drops);
  const sums = { subjects: n, w: n, ww: n, wy: total, wwy: total, wwyy: sum(drops.map((one) => one ** 2)) };
  const test = n > 1 ? testPairedDrops(sums, 0, maxDrop) : { drop: total, se: 0, p: 0.5, pSafe: 1 };
  const { drop, se, pSafe: pUnderLimit } = test;
  const variance = n * se ** 2;
  const isLarge = drop >= maxDrop - SLACK;
  const p = Math.abs(drop) > SLACK ? 2 * Math.min(test.p, 1 - test.p) : 1;

  const figures = {
    pairs: n,
    before: mean(pairs.map(({ before }) => before)),
    after: mean(pairs.map(({ after }) => after)),
    drop,
    se,
    p,
  };
  if (n >= MIN_PAIRS && isLarge && p < alpha) return { result: "failed", ...figures, moreCases: null };
  const isClearlyBetter = drop < 0 && p < alpha;
  if (isAtWorstEnd(figures.before, maxDrop, scale) && !isClearlyBetter)
    return { result: "unclear", ...figures, moreCases: null };
  if (n >= MIN_PAIRS && pUnderLimit < alpha) return { result: "passed", ...figures, moreCases: null };

  // If the drop and its spread stay as they are.
  const z = jStat.normal.inv(1 - (isLarge ? alpha / 2 : alpha), 0, 1);
  const distance = isLarge ? drop : maxDrop - drop;
  const needed = Math.max(MIN_PAIRS, n + 1, Math.ceil((variance * z ** 2) / distance ** 2) + 2);
  return { result: "unclear", ...figures, moreCases: needed > MOST_PAIRS_TO_ADVISE ? null : needed - n };
}

export function describePairedTest(test: PairedTest, { maxDrop, scale }: PairedRule): string {
  const score = (value: number): string => formatScore(value, maxDrop);
  const numbers =
    `Average ${score(test.after)} against ${score(test.before)} over ${counted(test.pairs, "case")} ` +
    `(drop ${score(test.drop)}, limit ${Number(maxDrop.toPrecision(6))}; standard error ${formatScore(test.se, maxDrop / 10)}; ${formatP(test.p)}).`;
  if (test.result !== "unclear") return numbers;
  if (isAtWorstEnd(test.before, maxDrop, scale))
    return `${numbers} No drop could show, since the earlier answers already score about the worst. Check the judge and its scale.`;
  const advice =
    test.moreCases === null
      ? "The drop is too near the limit for more cases to settle it."
      : `About ${counted(test.moreCases, "more case")} would settle it.`;
  const minimum = test.pairs < MIN_PAIRS ? ` The test needs ${MIN_PAIRS}.` : "";
  return `${numbers}${minimum} ${advice}`;
}
