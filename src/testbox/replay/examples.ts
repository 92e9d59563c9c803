import { directionOf } from "../../core/decide/policy/scale.ts";
import { transcript } from "../../core/measure/transcript/transcript.ts";
import { isBelowOwnLimit, type ReplayedCase } from "../../core/prove/replay/decide-replay.ts";
import type { PairedRule } from "../../core/prove/replay/paired-test.ts";
import type { Detail } from "../checks/observation.ts";
import type { ReplayAnswer } from "./answers.ts";
import type { Case } from "./cases.ts";

const EXAMPLES = 3;

/**
 * How much a case speaks against the change. Above 0, it does. No drop is larger than the range, so a case with
 * no score comes first, then one under its own limit, and then the rest by their drops.
 */
function harmOf(one: ReplayedCase, rule: PairedRule): number {
  const { before, after } = one;
  const range = rule.scale.max - rule.scale.min;
  if (after.kind !== "scored") return 3 * range;
  const drop = before?.kind === "scored" ? directionOf(rule.scale) * (before.score - after.score) : 0;
  return isBelowOwnLimit(one, rule) ? 2 * range + drop : drop;
}

export function worstFirst(cases: ReplayedCase[], rule: PairedRule): ReplayedCase[] {
  return cases.toSorted((left, right) => harmOf(right, rule) - harmOf(left, rule));
}

/** The worst few cases in words, for the reviewer to read. */
export function examplesOf(
  replayed: ReplayedCase[],
  rule: PairedRule,
  {
    cases,
    before,
    after,
  }: { cases: Case[]; before: Map<string, ReplayAnswer>; after: Map<string, ReplayAnswer> },
): Detail[] {
  const lastText = (messages: unknown[]): string => transcript.safeParse(messages).data?.at(-1)?.text ?? "";
  const wordsOf = (answer: ReplayAnswer): string =>
    answer.kind === "answered" ? lastText(answer.transcript) : `(${answer.why})`;
  const worst = replayed.filter((one) => harmOf(one, rule) > 0).slice(0, EXAMPLES);
  return worst.map(({ id }) => {
    const earlier = before.get(id);
    const lines = [
      `Asked: ${lastText(cases.find((one) => one.id === id)?.messages ?? [])}`,
      ...(earlier ? [`Before: ${wordsOf(earlier)}`] : []),
      `Now: ${wordsOf(after.get(id) as ReplayAnswer)}`,
    ];
    return { title: `Case ${id}`, text: lines.join("\n") };
  });
}
