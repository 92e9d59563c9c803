import { type ByArm, byArm } from "../split/split.ts";

/**
 * One figure of both arms, compared within each step. Steps are weighted by how much they tell, and every field
 * is a weighted sum, so that steps add up.
 */
export interface Figure {
  weight: number;
  /** Divide by the weight for the means. */
  means: ByArm<number>;
  /** Divide by the weight squared for the variances of the means. */
  variances: ByArm<number>;
}

/** The inverse of the variance of a difference between two means of these sizes, for values of variance 1. */
export function information({ baseline, canary }: ByArm<number>): number {
  return baseline > 0 && canary > 0 ? (baseline * canary) / (baseline + canary) : 0;
}

export function toFigure(weight: number, means: ByArm<number>, variances: ByArm<number>): Figure {
  return {
    weight,
    means: byArm((arm) => weight * means[arm]),
    variances: byArm((arm) => weight ** 2 * variances[arm]),
  };
}

export function addFigures(left: Figure | undefined, right: Figure): Figure {
  if (!left) return right;
  return {
    weight: left.weight + right.weight,
    means: addByArm(left.means, right.means),
    variances: addByArm(left.variances, right.variances),
  };
}

export function addByArm(left: ByArm<number>, right: ByArm<number>): ByArm<number> {
  return byArm((arm) => left[arm] + right[arm]);
}

export function meansOf({ weight, means }: Figure): ByArm<number> {
  return byArm((arm) => means[arm] / weight);
}

export function variancesOf({ weight, variances }: Figure): ByArm<number> {
  return byArm((arm) => variances[arm] / weight ** 2);
}
