import { directionOf } from "../../core/decide/policy/scale.ts";
import { isBelowOwnLimit, type ReplayedCase } from "../../core/prove/replay/decide-replay.ts";
import type { PairedRule } from "../../core/prove/replay/paired-test.ts";
import { oneLine, printable, startOf } from "../../core/text/excerpts.ts";
import type { Redact } from "../../core/text/secrets.ts";
import type { Detail } from "../checks/observation.ts";
import { lastText } from "./answers.ts";
import type { Case } from "./cases.ts";
import type { ReplayAnswer } from "./read-answer.ts";

const EXAMPLES = 50;
/** Each has a share of its own, so that a long one does not push the others out. */
const QUESTION_CHARACTERS = 400;
const ANSWER_CHARACTERS = 1700;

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

/** The cases that a reviewer should read. `replayed` has the worst first. */
export function casesToShow(replayed: ReplayedCase[], rule: PairedRule, cases: Case[]): Case[] {
  const worst = replayed.filter((one) => harmOf(one, rule) > 0).slice(0, EXAMPLES);
  return worst.flatMap(({ id }) => cases.find((one) => one.id === id) ?? []);
}

export function exampleOf(
  { id, messages }: Case,
  now: ReplayAnswer,
  before: ReplayAnswer | undefined,
  redact: Redact,
): Detail {
  const shown = (text: string, length: number): string => startOf(redact(printable(text)), length);
  const wordsOf = (answer: ReplayAnswer): string =>
    answer.kind === "answered"
      ? lastText(answer.transcript)
      : `(${answer.why}) ${answer.response ?? ""}`.trim();
  const lines = [
    `Asked: ${oneLine(shown(lastText(messages), QUESTION_CHARACTERS))}`,
    `Now: ${shown(wordsOf(now), ANSWER_CHARACTERS)}`,
    ...(before ? [`Before: ${shown(wordsOf(before), ANSWER_CHARACTERS)}`] : []),
  ];
  return { title: `Case ${id}`, text: lines.join("\n") };
}
