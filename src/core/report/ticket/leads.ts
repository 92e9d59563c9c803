import jStat from "jstat";
import { categoryOf, issuesOf } from "../../decide/gate/count-scores.ts";
import type { GateReading } from "../../decide/gate/decide.ts";
import { normalTail } from "../../decide/gate/distributions.ts";
import { betterDirection, type GuardrailReading } from "../../decide/gate/guardrails/reading.ts";
import { seriesKey } from "../../decide/gate/guardrails/series-key.ts";
import type { Breakdown } from "../../decide/gate/totals.ts";
import type { Policy, Scale } from "../../decide/policy/policy.ts";
import { directionOf } from "../../decide/policy/scale.ts";
import { ARMS, type ByArm, byArm } from "../../decide/split/split.ts";
import type { Interaction } from "../../measure/evidence/interaction.ts";
import type { TicketData } from "./rollback-schema.ts";

// A ticket names only what is clearly worse, because people chase whatever it lists.
// The gate's `alpha` is shared among all the categories, or all the issues, that are compared.

/** With fewer scores than this in an arm, a category's average says nothing. */
const MIN_IN_CATEGORY = 5;
/** A difference this small is rounding. */
const ROUNDING = 1e-9;

type Part = Pick<Breakdown, "count" | "sum">;

export interface CategoryLeads {
  /** The most points lost first. */
  worse: TicketData["categories"];
  /** Whether there are several categories, and none stands out from the others. */
  isEven: boolean;
}

export function compareCategories(
  { window, comparison, guardrails }: GateReading,
  policy: Policy,
): CategoryLeads {
  const { test } = comparison;
  const parts = window.totals.categories.filter(({ count }) =>
    ARMS.every((arm) => count[arm] >= MIN_IN_CATEGORY),
  );
  if (!test) return { worse: [], isEven: false };

  // The window's own standard error allows for the likeness of one subject's scores.
  const scarcity = (count: ByArm<number>): number => 1 / count.baseline + 1 / count.canary;
  const varianceOfScore = test.se ** 2 / scarcity(byArm((arm) => comparison[arm].interactions));
  const varianceOf = ({ count }: Part): number => varianceOfScore * scarcity(count);
  const dropOf = ({ count, sum }: Part): number =>
    directionOf(policy.scale) * (sum.baseline / count.baseline - sum.canary / count.canary);
  const isClear = (difference: number, variance: number, tests: number): boolean =>
    difference > ROUNDING &&
    (variance === 0 || normalTail(difference / Math.sqrt(variance)) < policy.gate.alpha / tests);

  const hasTripped = ({ name }: Breakdown): boolean =>
    guardrails.some(({ key, state }) => state === "tripped" && key === seriesKey("category", name));
  const standsOut = (part: Breakdown): boolean => {
    const others = together(parts.filter((other) => other !== part));
    const difference = Math.abs(dropOf(part) - dropOf(others));
    return isClear(difference, varianceOf(part) + varianceOf(others), 2 * parts.length);
  };
  if (parts.length > 1 && !parts.some(standsOut) && parts.filter(hasTripped).length !== 1)
    return { worse: [], isEven: true };

  const worse = parts
    .filter((part) => hasTripped(part) || isClear(dropOf(part), varianceOf(part), parts.length))
    .map((part) => ({
      name: part.name,
      drop: dropOf(part),
      ...byArm((arm) => ({ interactions: part.count[arm], mean: part.sum[arm] / part.count[arm] })),
    }))
    .sort((left, right) => right.drop * right.canary.interactions - left.drop * left.canary.interactions);
  return { worse, isEven: false };
}

function together(parts: Part[]): Part {
  const total = (field: keyof Part): ByArm<number> =>
    byArm((arm) => parts.reduce((all, part) => all + part[field][arm], 0));
  return { count: total("count"), sum: total("sum") };
}

/** The largest rise first. */
export function risenIssues({ window, comparison }: GateReading, { gate }: Policy): TicketData["issues"] {
  const { issues, arms } = window.totals;
  const judged = arms.baseline.judged + arms.canary.judged;
  // One subject's complaints are alike, so each counts for less when subjects repeat.
  const weight = (comparison.baseline.subjects + comparison.canary.subjects) / judged;
  const chanceIfAlike = ({ count }: Breakdown): number =>
    count.canary === 0
      ? 1
      : jStat.ibeta(arms.canary.judged / judged, weight * count.canary, weight * count.baseline + 1);
  const rise = ({ baseline, canary }: TicketData["issues"][number]): number => canary.share - baseline.share;
  return issues
    .filter((issue) => chanceIfAlike(issue) < gate.alpha / issues.length)
    .map(({ name, count }) => ({
      name,
      ...byArm((arm) => ({ interactions: count[arm], share: count[arm] / Math.max(1, arms[arm].judged) })),
    }))
    .sort((left, right) => rise(right) - rise(left));
}

/** The interactions that show a guardrail's harm best. `cohort` has the worst scores first. */
export function examplesOf(
  cohort: Interaction[],
  { kind, name, guardrail }: GuardrailReading,
  scale: Scale,
): Interaction[] {
  if (kind === "score") return cohort;
  if (kind === "category") return cohort.filter(({ scores }) => categoryOf(scores) === name);
  if (kind === "issue")
    return cohort.filter(({ scores }) =>
      issuesOf(scores).some((issue) => issue.toLowerCase() === name.toLowerCase()),
    );
  const figureOf = ({ scores, metrics }: Interaction): number | null | undefined =>
    kind === "judge"
      ? scores.find(({ judge }) => judge === name)?.score
      : metrics?.find((one) => one.name === name)?.value;
  const direction = guardrail ? betterDirection(kind, guardrail, scale) : 1;
  return cohort
    .filter((interaction) => typeof figureOf(interaction) === "number")
    .sort((left, right) => direction * (Number(figureOf(left)) - Number(figureOf(right))));
}
