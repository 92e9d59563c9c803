import type { Scale } from "./policy.ts";

export const QUALITIES = ["poor", "acceptable", "good", "excellent"] as const;
export type Quality = (typeof QUALITIES)[number];

/** What a score can be besides a number. */
export const SCORE_WORDS = [...QUALITIES, "pass", "fail", "true", "false"] as const;
export type ScoreWord = (typeof SCORE_WORDS)[number];

/** As a share of the scale's range. Sums and 32-bit floats miss an end by about this much. */
const ROUNDING = 1e-6;

/** 1 if higher scores are better, and -1 if lower ones are. Times a difference, it gives how much better that is. */
export function directionOf({ better }: Pick<Scale, "better">): 1 | -1 {
  return better === "lower" ? -1 : 1;
}

/** A score as a number. The qualities, `fail` and `pass` run from the worst end to the best, and `true` is the top. */
export function toNumber(score: number | ScoreWord, scale: Scale): number {
  if (typeof score === "number") return withoutRounding(score, scale);
  if (score === "true" || score === "false") return score === "true" ? scale.max : scale.min;
  if (score === "pass" || score === "fail") return fromFraction(Number(score === "pass"), scale);
  return fromFraction(QUALITIES.indexOf(score) / 3, scale);
}

/** The score at a place between the worst end, 0, and the best, 1. */
export function fromFraction(fraction: number, scale: Scale): number {
  const distance = fraction * (scale.max - scale.min);
  return withoutRounding(scale.better === "lower" ? scale.max - distance : scale.min + distance, scale);
}

/** Puts a score that is off the scale by rounding alone on its end. */
export function withoutRounding(score: number, { min, max }: Scale): number {
  const nearest = Math.min(max, Math.max(min, score));
  return Math.abs(score - nearest) <= ROUNDING * (max - min) ? nearest : score;
}

export function isOnScale(score: number, { min, max }: Scale): boolean {
  return score >= min && score <= max;
}

export function offScaleMessage(score: number, { min, max }: Scale): string {
  return `${score} is off the policy's scale of ${min} to ${max}`;
}

/** A score's place between the worst end, 0, and the best, 1. */
export function toFraction(score: number, scale: Scale): number {
  const fromMin = (score - scale.min) / (scale.max - scale.min);
  return scale.better === "lower" ? 1 - fromMin : fromMin;
}

/** Whether an average is so near the worst end that it could not drop by `maxDrop`. */
export function isAtWorstEnd(mean: number, maxDrop: number, scale: Scale): boolean {
  return toFraction(mean, scale) * (scale.max - scale.min) < maxDrop;
}
