import jStat from "jstat";

/** Student's t distribution function. jStat's own `studentt.cdf` is wrong at large degrees of freedom. */
export function studentT(t: number, df: number): number {
  const tail = 0.5 * jStat.ibeta(df / (df + t * t), df / 2, 0.5);
  return t < 0 ? tail : 1 - tail;
}

/** Φ(−z) for z ≥ 0, with full relative precision far into the tail, where the libraries round to zero. */
export function normalTail(z: number): number {
  if (z < 3) return 0.5 * (1 - jStat.lowRegGamma(0.5, (z * z) / 2));
  // Laplace's continued fraction for the Mills ratio.
  let fraction = z;
  for (let k = 40; k > 0; k--) fraction = z + k / fraction;
  return Math.exp((-z * z) / 2) / Math.sqrt(2 * Math.PI) / fraction;
}

export interface Share {
  count: number;
  of: number;
}

/** The two-sided p of the pooled test that two shares are equal. */
export function sharesDifferP(left: Share, right: Share): number {
  const pooled = (left.count + right.count) / (left.of + right.of);
  const se = Math.sqrt(pooled * (1 - pooled) * (1 / left.of + 1 / right.of));
  return se > 0 ? 2 * normalTail(Math.abs(left.count / left.of - right.count / right.of) / se) : 1;
}

/**
 * The log of the evidence that the canary's odds are one of `ratios` times what its share `f` gives,
 * from `a` canary and `b` baseline subjects. With no such effect, the chance that it ever reaches
 * log(x) is at most 1/x, however often it is read.
 */
export function logE(ratios: readonly number[], a: number, b: number, f: number): number {
  return logMeanExp(ratios.map((r) => a * Math.log(r) - (a + b) * Math.log(1 - f + f * r)));
}

/** The log of the mean of some likelihood ratios, from their logs. */
export function logMeanExp(logs: number[]): number {
  const largest = Math.max(...logs);
  return largest + Math.log(logs.reduce((sum, log) => sum + Math.exp(log - largest), 0) / logs.length);
}

/**
 * How many standard errors are clear at the level `a`, although the figure is read after every record: a
 * normal-mixture boundary. It is lowest for effects of about `effectInSe` standard errors.
 */
export function clearZ(effectInSe: number, a: number): number {
  const r = effectInSe ** 2;
  return Math.sqrt(2 * (1 + 1 / r) * Math.log(1 + Math.sqrt(1 + r) / (2 * a)));
}
