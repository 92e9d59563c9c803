import { counted } from "../../text/excerpts.ts";
import type { Policy } from "../policy/policy.ts";
import type { Comparison } from "./compare.ts";
import { formatP, formatScore } from "./format.ts";

export function describeComparison(
  { baseline, canary, test, isByJudge, isPaired, isAdjusted }: Comparison,
  policy: Policy,
): string {
  if (!test && isPaired) return `${counted(canary.interactions, "pair")} judged.`;
  if (!test)
    return `${canary.interactions} canary and ${baseline.interactions} baseline interactions judged.`;
  const { maxDrop } = policy.gate;
  const score = (value: number | null): string => formatScore(value ?? 0, maxDrop);
  // A drop just under the limit must not read as the limit itself.
  const nearLimit = test.drop < maxDrop - 1e-9 && score(test.drop) === score(maxDrop);
  const size = nearLimit ? formatScore(test.drop, maxDrop / 100) : score(Math.abs(test.drop));
  const isLowerBetter = policy.scale.better === "lower";
  const gain = isLowerBetter ? "better by" : "gain";
  const drop = isLowerBetter ? "worse by" : "drop";
  const change = test.drop < 0 ? `${gain} ${size}` : `${drop} ${size}, limit ${maxDrop}; ${formatP(test.p)}`;
  const counts = isPaired
    ? `${canary.interactions} pairs`
    : `${canary.interactions} and ${baseline.interactions} judged`;
  const how = (isByJudge ? ", judge by judge" : "") + (isAdjusted ? ", adjusted for subjects" : "");
  return `Average ${score(canary.mean)} against ${score(baseline.mean)}${how} (${change}; ${counts}).`;
}

export function describeMinimums({ baseline, canary, isPaired }: Comparison, { gate }: Policy): string {
  if (isPaired)
    return (
      `The shadow step needs ${gate.minInteractions} judged pairs from ${gate.minSubjects} subjects, ` +
      `and has ${canary.interactions} from ${canary.subjects}.`
    );
  return (
    `Each arm needs ${gate.minInteractions} judged interactions from ${gate.minSubjects} subjects: ` +
    `the canary has ${canary.interactions} from ${canary.subjects}, ` +
    `the baseline ${baseline.interactions} from ${baseline.subjects}.`
  );
}
