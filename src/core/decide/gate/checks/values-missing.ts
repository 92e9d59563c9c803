import { type CheckInput, type Hold, hasEnoughScores, hasHadItsTime } from "./check.ts";

/** Holds a step that could otherwise close, while one arm lacks values of a guarded figure that the other has. */
export function checkValuesMissing(input: CheckInput): Hold | null {
  const gaps = new Set(input.guardrails.flatMap(({ gap }) => gap ?? []));
  if (gaps.size === 0 || !hasEnoughScores(input) || !hasHadItsTime(input)) return null;
  const advice =
    "The rest may still come. If not, make both variants report it alike, or retry under a policy without it.";
  return { code: "values-missing", message: `${describeGaps([...gaps])} ${advice}` };
}

export function describeGaps(gaps: string[]): string {
  return `A guardrail cannot compare the arms: ${gaps.slice(0, 5).join("; ")}.`;
}
