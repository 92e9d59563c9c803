import { type EarlierSteps, noEarlierSteps, withStep } from "../gate/earlier-steps.ts";
import type { Lags } from "../gate/lag.ts";
import { emptyTotals, type Totals } from "../gate/totals.ts";
import { type Rollout, windowOf } from "./rollout.ts";

const FIRST_POINT_AT = 10;

export const UNCOUNTED = {
  "no-window": "the agent had no step under test",
  "unknown-variant": "the variant is neither the baseline nor the canary",
  "earlier-step": "the reply was served before this step began",
  "canary-away": "the reply was served while the baseline had the canary's traffic too",
  "no-interaction": "the score or error names no variant, and its interaction has not been reported",
} as const;

export type UncountedReason = keyof typeof UNCOUNTED;
export type Uncounted = Partial<Record<UncountedReason, number>>;

/** What is stored for one step of one rollout. */
export interface WindowState {
  rolloutId: string;
  step: number;
  totals: Totals;
  earlier: EarlierSteps;
  /** How long scores took to arrive, over the whole rollout so far. */
  lags: Lags;
  /** The records that entered no window, over the whole rollout so far. */
  uncounted: Uncounted;
  /** The size of the smaller arm at which the timeline gets its next point. */
  nextPointAt: number;
}

/** `last` is the window that was open until now, which may be another rollout's. */
export function newWindowState(rollout: Rollout, step: number, last: WindowState | null): WindowState {
  const { id, policy } = rollout;
  const before = last?.rolloutId === id ? last : null;
  return {
    rolloutId: id,
    step,
    totals: emptyTotals(),
    earlier: before ? withStep({ ...windowOf(rollout, before.step), ...before }, policy) : noEarlierSteps(),
    nextPointAt: FIRST_POINT_AT,
    lags: before?.lags ?? {},
    uncounted: before?.uncounted ?? {},
  };
}
