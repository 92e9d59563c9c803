import type { AbortCode } from "./abort-codes.ts";

/** A flaw in the evidence, for which a step is held. */
export type HoldCode =
  | "canary-away"
  | "guardrail-no-data"
  | "judge-out"
  | "metrics-lost"
  | "panel-blind"
  | "panel-lopsided"
  | "replies-missing"
  | "scores-at-floor"
  | "scores-lost"
  | "scores-missing"
  | "split-off"
  | "subjects-cross"
  | "values-missing"
  | "verdicts-lost";

/** Where an open step stands. */
type ReadingCode =
  "collecting" | "confirming" | "waiting" | "stalled" | "held" | "cleared" | "deciding" | "passed";

/** What a person, a freeze or the queue has done. */
type TransitionCode =
  | "queued"
  | "started"
  | "paused"
  | "frozen"
  | "resumed"
  | "awaiting-approval"
  | "approved"
  | "gate-skipped"
  | "kept"
  | "superseded";

/** The watch after a promotion had too few scores. */
type WatchCode = "nothing-to-compare";

export type ReasonCode = AbortCode | HoldCode | ReadingCode | TransitionCode | WatchCode;

export interface Reason {
  code: ReasonCode;
  message: string;
}
