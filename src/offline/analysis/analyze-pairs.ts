import { meanScore } from "../../core/decide/gate/count-scores.ts";
import type { ByArm } from "../../core/decide/split/split.ts";
import {
  MAX_LOST_SHARE,
  type Pair,
  type PairedRule,
  type PairedTest,
  testPairs,
} from "../../core/prove/replay/paired-test.ts";
import { Refusal } from "../../core/refusal.ts";
import type { Export } from "./export.ts";
import { type ExportedInteraction, readInteractions, type Skipped } from "./interactions.ts";

export interface PairedAnalysis {
  /** The test's, unless too many cases are unpaired for it to pass. */
  result: PairedTest["result"];
  test: PairedTest;
  /** Cases that have a score of one variant only. */
  unpaired: number;
  skipped: Skipped;
}

/** A replay's test, on an export in which the `pair` column names the case that both variants answered. */
export function analyzePairs(file: Export, variants: ByArm<string>, rule: PairedRule): PairedAnalysis {
  const { byVariant, skipped } = readInteractions(file, [variants.baseline, variants.canary], rule.scale);
  const before = scoresByCase(byVariant[0] ?? []);
  const after = scoresByCase(byVariant[1] ?? []);
  const pairs: Pair[] = [];
  for (const [name, score] of before) {
    const other = after.get(name);
    if (other !== undefined) pairs.push({ before: score, after: other });
  }
  if (pairs.length === 0) {
    const column = JSON.stringify(file.columns.names.pair);
    throw new Refusal("invalid", `${file.name}: no value of ${column} has a score of both variants.`);
  }
  const test = testPairs(pairs, rule);
  const unpaired = before.size + after.size - 2 * pairs.length;
  const isTooMuchLost = unpaired > MAX_LOST_SHARE * (unpaired + pairs.length);
  return {
    result: test.result === "passed" && isTooMuchLost ? "unclear" : test.result,
    test,
    unpaired,
    skipped,
  };
}

/** A case that was answered several times has the mean of its answers. */
function scoresByCase(interactions: ExportedInteraction[]): Map<string, number> {
  const totals = new Map<string, { sum: number; answers: number }>();
  for (const { pair, scores } of interactions) {
    const { sum, answers } = totals.get(pair) ?? { sum: 0, answers: 0 };
    totals.set(pair, { sum: sum + Number(meanScore(scores)), answers: answers + 1 });
  }
  return new Map([...totals].map(([name, { sum, answers }]) => [name, sum / answers]));
}
