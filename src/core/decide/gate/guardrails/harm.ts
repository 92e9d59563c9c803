import type { Guardrail } from "../../policy/guardrails.ts";
import type { ByArm } from "../../split/split.ts";
import { chanceOfDifference, isClearDifference } from "../difference.ts";
import { type Figure, meansOf, variancesOf } from "../figure.ts";
import type { SeriesEstimate } from "./estimate.ts";
import { thresholdEvidence } from "./thresholds.ts";

// Two questions are kept apart. Whether the arms differ is asked of subjects, in ways that no single one can sway.
// By how much is asked of each figure as it is paid.

export const FIGURE_NAMES = ["plain", "trimmed", "capped", "p95"] as const;
export type FigureName = (typeof FIGURE_NAMES)[number];

/** Each figure's two arms. */
export type HarmSizes = Partial<Record<FigureName, ByArm<number>>>;

/** An accepted harm may grow to this many times what was shown. */
export const ACCEPTED_GROWTH = 1.5;
/** A harm that is past its limit is worth waiting for at this p or this evidence, and then worth asking a person about. */
const SUSPECT = { p: 0.025, z: 2, evidence: Math.log(2) };
const PROBABLE = { p: 0.005, evidence: Math.log(5) };
/** One extreme value adds as much to the error as to the figure, and so makes 1 standard error. Two make 1.41. */
const MORE_THAN_ONE_VALUE_Z = 1.2;
/** A percentile is noisier than its standard error says, and needs this many times the margin. */
const PERCENTILE_MARGIN = 2;
/** Relative room for rounding. */
const SLACK = 1e-9;

export interface Harm {
  state: "within" | "collecting" | "confirming" | "tripped";
  sizes: HarmSizes;
  /** The figure that is past the limit, if any is. */
  pastIn: FigureName | null;
  /** It is past the limit, and unlikely to be chance. A step that can wait no longer does not pass over it. */
  isProbable: boolean;
  subjects: ByArm<number>;
  /** Whether the arms clearly differ, and which way, whatever the limit. */
  clearChange: "worse" | "better" | null;
}

export interface HarmTest {
  guardrail: Guardrail;
  /** 1 if a higher figure is better. */
  direction: 1 | -1;
  /** This one test's share of the false trips. */
  alpha: number;
  /**
   * The standard errors by which a figure must be past the limit. A real change that stays under its limit is clear
   * too, so noise must not carry it over.
   */
  margin: number;
  /** All that people have accepted. */
  accepted?: HarmSizes[];
  /** Gives other means to test than were seen, such as the best case for the canary. */
  adjust?(means: ByArm<number>, name: FigureName): ByArm<number>;
}

/** How one figure stands to its limit. */
interface Size {
  name: FigureName;
  means: ByArm<number>;
  harm: number;
  /** The harm in standard errors. */
  z: number;
  limit: number;
  isPast: boolean;
  isPastByMargin: boolean;
  isNear: boolean;
}

/** What the subjects say of whether the canary is worse. */
interface Difference {
  clearChange: Harm["clearChange"];
  /** Of the capped averages, and of the thresholds. Neither is worked out unless a figure is past its limit. */
  p: number;
  evidence: number;
}

export function testHarm(estimate: SeriesEstimate, test: HarmTest): Harm {
  const sizes = FIGURE_NAMES.flatMap((name) => {
    const figure = estimate[name];
    return figure ? sizeUp(name, figure, test) : [];
  });
  const past = sizes.filter(({ isPast }) => isPast);
  const wellPast = past.find(({ isPastByMargin }) => isPastByMargin);
  const capped = sizes.find(({ name }) => name === "capped") as Size;
  const difference = testDifference(estimate, capped, past.length > 0, test);
  const { clearChange, p, evidence } = difference;
  return {
    state: stateOf(sizes, difference, estimate),
    sizes: Object.fromEntries(sizes.map(({ name, means }) => [name, means])),
    pastIn: (wellPast ?? past[0])?.name ?? null,
    isProbable: wellPast !== undefined && (p < PROBABLE.p || evidence >= PROBABLE.evidence),
    subjects: estimate.subjects,
    clearChange,
  };
}

function testDifference(
  estimate: SeriesEstimate,
  { harm, limit, means }: Size,
  isAnyPast: boolean,
  { alpha, direction }: HarmTest,
): Difference {
  const spread = {
    variances: variancesOf(estimate.capped),
    varianceIfAlike: Math.max(
      estimate.varianceIfAlike / estimate.capped.weight ** 2,
      (SLACK * means.baseline) ** 2,
    ),
    subjects: estimate.effectiveSubjects,
  };
  const doAveragesDiffer = isClearDifference(Math.abs(harm), spread, limit, alpha);
  const p = isAnyPast ? chanceOfDifference(harm, spread) : 1;
  if (doAveragesDiffer && harm > 0) return { clearChange: "worse", p, evidence: 0 };
  const evidence = isAnyPast ? thresholdEvidence(estimate.levels, direction) : 0;
  if (evidence >= -Math.log(alpha)) return { clearChange: "worse", p, evidence };
  return { clearChange: doAveragesDiffer ? "better" : null, p, evidence };
}

function stateOf(
  sizes: Size[],
  { clearChange, p, evidence }: Difference,
  { levels }: SeriesEstimate,
): Harm["state"] {
  if (clearChange === "worse" && sizes.some(({ isPastByMargin }) => isPastByMargin)) return "tripped";
  if (clearChange === "worse" && sizes.some(({ isNear }) => isNear)) return "confirming";
  const past = sizes.filter(({ isPast }) => isPast);
  if (past.length === 0) return "within";
  if (evidence >= SUSPECT.evidence) return "confirming";
  if (p < SUSPECT.p && past.some(({ isNear }) => isNear)) return "confirming";
  // A few subjects that are hit very hard take an average well past its limit long before they can be told from chance.
  const isAverageWellPast = past.some(
    ({ name, isPastByMargin, z }) => name !== "p95" && (isPastByMargin || z >= SUSPECT.z),
  );
  return isAverageWellPast && levels.length > 0 ? "confirming" : "collecting";
}

function sizeUp(name: FigureName, figure: Figure, test: HarmTest): Size {
  const { guardrail, direction, adjust } = test;
  const means = adjust ? adjust(meansOf(figure), name) : meansOf(figure);
  const harm = direction * (means.baseline - means.canary);
  const limit = limitOn(name, means.baseline, test);
  // A ratio's limit moves with the baseline, and so takes on its noise.
  const ratio = guardrail.maxRatio && means.baseline !== 0 ? 1 + limit / Math.abs(means.baseline) : 1;
  const variances = variancesOf(figure);
  const se = Math.sqrt(variances.canary + ratio ** 2 * variances.baseline);
  const excess = harm - limit * (1 - SLACK);
  const margin = test.margin * (name === "p95" ? PERCENTILE_MARGIN : 1);
  const z = harm / Math.sqrt(variances.baseline + variances.canary);
  const isPast = harm > 0 && excess >= 0;
  const isMoreThanOneValue = z >= MORE_THAN_ONE_VALUE_Z;
  return {
    name,
    means,
    harm,
    z,
    limit,
    isPast,
    isPastByMargin: isPast && isMoreThanOneValue && excess >= margin * se,
    // A test with no margin trips as soon as it is past, so its doubt lies just under the limit.
    isNear: isMoreThanOneValue && excess >= (test.margin - 1) * se,
  };
}

/** How much worse than the baseline's a figure may be. */
export function limitOn(
  name: FigureName,
  baseline: number,
  { guardrail, direction, accepted = [] }: Pick<HarmTest, "guardrail" | "direction" | "accepted">,
): number {
  const { maxDrop, maxRise, maxRatio = 1 } = guardrail;
  const stated = maxDrop ?? maxRise ?? (maxRatio - 1) * Math.abs(baseline);
  const grown = accepted.flatMap(({ [name]: shown }) => {
    if (!shown) return [];
    if (guardrail.maxRatio && shown.baseline > 0)
      return ((ACCEPTED_GROWTH * shown.canary) / shown.baseline - 1) * Math.abs(baseline);
    return ACCEPTED_GROWTH * direction * (shown.baseline - shown.canary);
  });
  return Math.max(stated, ...grown);
}
