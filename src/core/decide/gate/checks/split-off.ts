import { splitConfirmedAt } from "../count-split.ts";
import { formatShare } from "../format.ts";
import type { CheckInput, Hold } from "./check.ts";

/** Holds when the arms are not getting their shares of the subjects. `count-split.ts` does the test, as they arrive. */
export function checkSplitOff({ window, now }: CheckInput): Hold | null {
  const { split } = window.totals;
  const subjects = now >= splitConfirmedAt(split) ? split.subjects : split.off;
  if (!subjects) return null;
  const reached = { count: subjects.canary, of: subjects.canary + subjects.baseline };
  return {
    code: "split-off",
    message:
      `The split is off: ${formatShare(reached)} of ${reached.of} subjects reached the canary, ` +
      `not ${window.weight}%. Check that both variants follow the split and report every reply.`,
  };
}
