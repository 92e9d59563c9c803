import type { Share } from "./distributions.ts";

/** A score with enough decimals to show the limit to two digits. */
export function formatScore(value: number, maxDrop: number): string {
  return value.toFixed(Math.min(8, Math.max(0, 1 - Math.floor(Math.log10(maxDrop)))));
}

export function formatP(p: number): string {
  return p < 0.0001 ? "p < 0.0001" : `p = ${Number(p.toPrecision(2))}`;
}

export function formatShare({ count, of }: Share): string {
  return `${of === 0 ? 0 : Number(((100 * count) / of).toFixed(1))}%`;
}
