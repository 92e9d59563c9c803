import type { Comparison } from "../gate/compare.ts";
import type { Reason } from "../gate/reason.ts";

export const DECISION_KINDS = [
  "queued",
  "started",
  "applied",
  "advanced",
  "held",
  "stalled",
  "cleared",
  "awaiting-approval",
  "approved",
  "paused",
  "resumed",
  "gate-skipped",
  "promoted",
  "aborted",
  "superseded",
  "regressed",
  "unwatched",
  "reverted",
] as const;
export type DecisionKind = (typeof DECISION_KINDS)[number];

/** The actor of the decisions that no person asked for. */
export const GATE_ACTOR = "gate";

/** A window as it stood when a decision was made. */
export interface WindowNumbers extends Comparison {
  step: number;
}

/** The unchangeable record of a change. */
export interface Decision {
  agent: string;
  rolloutId: string;
  at: number;
  kind: DecisionKind;
  actor: string;
  note: string | null;
  reason: Reason;
  step: number;
  /** The canary's percentage after the change. */
  weight: number;
  numbers: WindowNumbers | null;
}
