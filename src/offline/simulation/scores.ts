import type { Scale } from "../../core/decide/policy/policy.ts";
import { Refusal } from "../../core/refusal.ts";
import { urn } from "./random.ts";

/** Each score, in rising order, with how often it occurs. */
export type Distribution = [score: number, weight: number][];

const URN_SIZE = 8192;

/**
 * How often a panel of three model judges averaged 1, 1⅓, … 4, over 3,970 replies of 13 models.
 * Counted from the judgements in shisa-ai/shaberi (Apache-2.0).
 */
const PANEL_COUNTS = [282, 110, 106, 144, 107, 97, 203, 294, 458, 2169];

export function typicalScores({ min, max }: Scale): Distribution {
  return PANEL_COUNTS.map((count, index) => [min + ((max - min) * index) / (PANEL_COUNTS.length - 1), count]);
}

export function distributionOf(scores: number[]): Distribution {
  const counts = new Map<number, number>();
  for (const score of scores) counts.set(score, (counts.get(score) ?? 0) + 1);
  return [...counts].sort(([left], [right]) => left - right);
}

function meanOf(distribution: Distribution): number {
  const total = distribution.reduce((sum, [, weight]) => sum + weight, 0);
  return distribution.reduce((sum, [score, weight]) => sum + score * weight, 0) / total;
}

/**
 * Scores to draw from, with an average `drop` lower. Low scores are made likelier, as they are in a
 * worse model, since scores that were merely shifted would leave the scale and keep too small a spread.
 */
export function scoreUrn(distribution: Distribution, drop: number): Float64Array {
  const lowest = distribution[0]?.[0] ?? 0;
  const highest = distribution.at(-1)?.[0] ?? 0;
  const wanted = meanOf(distribution) - drop;
  if (wanted <= lowest || wanted >= highest) {
    throw new Refusal("invalid", `The scores vary too little to simulate a drop of ${drop}.`);
  }
  const tilt = (strength: number): Distribution =>
    distribution.map(([score, weight]) => [
      score,
      weight * Math.exp((strength * (score - lowest)) / (highest - lowest)),
    ]);
  // Bisects for the strength that gives the wanted mean.
  let low = -200;
  let high = 200;
  while (high - low > 1e-6) {
    const middle = (low + high) / 2;
    if (meanOf(tilt(middle)) < wanted) low = middle;
    else high = middle;
  }
  return urn(tilt(low), URN_SIZE);
}
