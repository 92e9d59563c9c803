import jStat from "jstat";
import { directionOf, fromFraction } from "../../decide/policy/scale.ts";
import { counted } from "../../text/excerpts.ts";
import {
  describePairedTest,
  MAX_LOST_SHARE,
  MIN_PAIRS,
  type Pair,
  type PairedRule,
  type PairedTest,
  testPairs,
} from "./paired-test.ts";

const CASES_NAMED = 3;

/** What became of a case on one side. It is `unscored` when the service answered and the judge did not. */
export type CaseResult = { kind: "scored"; score: number } | { kind: "unanswered" | "unscored"; why: string };

export interface ReplayedCase {
  id: string;
  category?: string;
  atLeast?: number;
  after: CaseResult;
  /** Null when there is no other commit to compare with. */
  before: CaseResult | null;
}

export interface ReplayVerdict {
  result: "passed" | "failed" | "unclear" | "could-not-run";
  message: string;
  test: PairedTest | null;
}

export function decideReplay(cases: ReplayedCase[], rule: PairedRule): ReplayVerdict {
  const pairs = cases.flatMap(({ before, after }) => toPair(before, after));
  const test = pairs.length > 0 ? testPairs(pairs, rule) : null;
  const numbers = test ? describePairedTest(test, rule) : null;
  const verdict = (result: ReplayVerdict["result"], ...sentences: (string | null)[]): ReplayVerdict => ({
    result,
    message: sentences.filter(Boolean).join(" "),
    test,
  });

  const unanswered = findMoreUnanswered(cases, rule);
  const belowOwn = findBelowOwnLimit(cases, rule);
  if (test?.result === "failed")
    return verdict("failed", "The answers are worse.", numbers, unanswered, belowOwn);
  if (unanswered || belowOwn) return verdict("failed", unanswered, belowOwn);

  const isCompared = cases.some(({ before }) => before !== null);
  const lost = cases.filter(
    ({ before, after }) => after.kind !== "scored" || (before && before.kind !== "scored"),
  );
  if (lost.length === cases.length) return verdict("could-not-run", describeLost(lost));
  const isOwnLimitUnread = lost.some(
    ({ atLeast, after }) => atLeast !== undefined && after.kind !== "scored",
  );

  if (!isCompared) {
    if (cases.some(({ atLeast }) => atLeast === undefined))
      return verdict(
        "unclear",
        "There is nothing to compare with. Pass --against, or give every case an atLeast.",
      );
    if (isOwnLimitUnread) return verdict("unclear", describeLost(lost));
    return verdict(
      "passed",
      `Each of ${counted(cases.length, "case")} reaches its atLeast. No other commit was compared.`,
    );
  }
  if (test?.result !== "passed") return verdict("unclear", numbers, describeLost(lost));
  const isTooMuchLost = isOwnLimitUnread || lost.length > MAX_LOST_SHARE * cases.length;
  if (isTooMuchLost || !passesWithUnanswered(cases, rule))
    return verdict("unclear", describeLost(lost), "That could hide a drop.", numbers);
  return verdict("passed", numbers, describeLost(lost));
}

function toPair(before: CaseResult | null, after: CaseResult): Pair[] {
  return before?.kind === "scored" && after.kind === "scored"
    ? [{ before: before.score, after: after.score }]
    : [];
}

export function isBelowOwnLimit({ atLeast, after }: ReplayedCase, { scale }: PairedRule): boolean {
  if (atLeast === undefined || after.kind === "unscored") return false;
  return after.kind !== "scored" || directionOf(scale) * (atLeast - after.score) > 1e-9;
}

function findBelowOwnLimit(cases: ReplayedCase[], rule: PairedRule): string | null {
  const below = cases.filter((one) => isBelowOwnLimit(one, rule));
  if (below.length === 0) return null;
  const named = below.slice(0, CASES_NAMED).map(({ id, after, atLeast }) => {
    const seen =
      after.kind === "scored" ? `scored ${Number(after.score.toFixed(2))}` : `got no answer (${after.why})`;
    return `${id} ${seen} and needs ${atLeast}`;
  });
  const more = below.length > named.length ? `; and ${below.length - named.length} more` : "";
  return `${counted(below.length, "case")} fell short of atLeast: ${named.join("; ")}${more}.`;
}

/** An exact sign test on the cases that only one side answered. Where the drop is tested too, it gets a third of `alpha`. */
function findMoreUnanswered(cases: ReplayedCase[], { alpha }: PairedRule): string | null {
  const compared = cases.filter(({ before }) => before !== null);
  const isUnanswered = (result: CaseResult | null): boolean => result?.kind === "unanswered";
  const broken = compared.filter(({ before, after }) => isUnanswered(after) && !isUnanswered(before));
  const mended = compared.filter(({ before, after }) => isUnanswered(before) && !isUnanswered(after));
  const level = compared.length < MIN_PAIRS ? alpha : alpha / 3;
  if (broken.length === 0 || jStat.ibeta(0.5, broken.length, mended.length + 1) >= level) return null;
  return `${counted(broken.length, "case")} that had an answer before got none, such as ${describeFirst(broken)}.`;
}

/** Leaving out the cases that a change broke would flatter it. So it must also pass with those as the worst score. */
function passesWithUnanswered(cases: ReplayedCase[], rule: PairedRule): boolean {
  const orWorst = (result: CaseResult): CaseResult =>
    result.kind === "unanswered" ? { kind: "scored", score: fromFraction(0, rule.scale) } : result;
  const pairs = cases.flatMap(({ before, after }) => toPair(before && orWorst(before), orWorst(after)));
  return testPairs(pairs, rule).result === "passed";
}

function describeLost(lost: ReplayedCase[]): string | null {
  if (lost.length === 0) return null;
  return `${counted(lost.length, "case")} got no answer or no score, such as ${describeFirst(lost)}.`;
}

function describeFirst([first]: ReplayedCase[]): string {
  const { id, before, after } = first as ReplayedCase;
  if (after.kind !== "scored") return `${id} (${after.why})`;
  return before && before.kind !== "scored" ? `${id} (before, ${before.why})` : id;
}
