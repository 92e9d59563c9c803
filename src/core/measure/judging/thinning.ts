import { position } from "../../decide/split/hash.ts";
import { MINUTE } from "../../time/duration.ts";

/** Thinning begins when this much of the day's budget is spent, or when work has waited this long. */
export const BUDGET_PRESSURE = 0.8;
const BACKLOG_PRESSURE_MS = 10 * MINUTE;

/** Load shedding: whether to skip a transcript. It knows nothing of the arm, so both are thinned alike. */
export function isThinned(key: string, budgetSpent: number, waitedMs: number): boolean {
  const kept = Math.min(
    (1 - budgetSpent) / (1 - BUDGET_PRESSURE),
    BACKLOG_PRESSURE_MS / Math.max(1, waitedMs),
  );
  return position("thin", key) >= kept;
}
