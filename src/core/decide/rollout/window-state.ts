import { type EarlierSteps, noEarlierSteps, withStep } from "../gate/earlier-steps.ts";
import type { Lags } from "../gate/lag.ts";
import { emptyShadowTotals, emptyTotals, type Totals } from "../gate/totals.ts";
import { type Rollout, windowOf } from "./rollout.ts";

const FIRST_POINT_AT = 10;

export const UNCOUNTED = {
  "no-window": "the agent had no step under test",
  "unknown-variant": "the variant is neither the baseline nor the canary",
  "earlier-step": "the reply was served before this step began",
  "canary-away": "the reply was served while the baseline had the canary's traffic too",
  "no-interaction": "the score or error names no variant, and its interaction has not been reported",
  "audience-first": "the audience puts the subject on the canary first, so it is in neither arm",
  "audience-never":
    "the audience keeps the subject on the baseline, or it lacks an attribute that never names",
  "never-on-canary":
    "the canary answered a subject that the audience keeps off it, so the agent does not follow its assignments",
  "no-audience":
    "the record names no audience, as from a client that is too old to know the rules, which keeps all its subjects on the baseline",
  "no-pair": "the step is a shadow step, and the reply is of no pair",
  "repeated-half": "its pair already has a half of that variant",
  "seen-in-shadow": "the step is a shadow step, and the canary's reply lacks shadow: true",
  "shadow-over": "no user saw the reply, and the step is no shadow step",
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
  /** Set once one of the audience's `first` subjects has had a reply. */
  first?: FirstGroupTotals;
}

/** What the canary served to the audience's `first` subjects in one step. No verdict depends on it. */
export interface FirstGroupTotals {
  replies: number;
  failed: number;
  judged: number;
  sum: number;
  errors: { id: string; type: string; replies: number }[];
}

/** `last` is the window that was open until now, which may be another rollout's. */
export function newWindowState(rollout: Rollout, step: number, last: WindowState | null): WindowState {
  const { id, policy } = rollout;
  const before = last?.rolloutId === id ? last : null;
  return {
    rolloutId: id,
    step,
    totals: windowOf(rollout, step).kind === "shadow" ? emptyShadowTotals() : emptyTotals(),
    earlier: before ? withStep({ ...windowOf(rollout, before.step), ...before }, policy) : noEarlierSteps(),
    nextPointAt: FIRST_POINT_AT,
    lags: before?.lags ?? {},
    uncounted: before?.uncounted ?? {},
  };
}
