import type { Scale } from "./policy.ts";

export const QUALITIES = ["poor", "acceptable", "good", "excellent"] as const;
export type Quality = (typeof QUALITIES)[number];

/** A score as a number. The four qualities are spread evenly over the scale. */
export function toNumber(score: number | Quality, { min, max }: Scale): number {
  if (typeof score === "number") return score;
  return Math.min(max, min + (QUALITIES.indexOf(score) * (max - min)) / 3);
}

export function isOnScale(score: number, { min, max }: Scale): boolean {
  return score >= min && score <= max;
}

export function offScaleMessage(score: number, { min, max }: Scale): string {
  return `${score} is off the policy's scale of ${min} to ${max}`;
}
