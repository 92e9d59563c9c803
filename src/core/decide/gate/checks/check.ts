import type { Policy } from "../../policy/policy.ts";
import { ARMS } from "../../split/split.ts";
import type { Comparison } from "../compare.ts";
import type { Loss } from "../guardrails/best-case.ts";
import type { GuardrailReading } from "../guardrails/reading.ts";
import type { HoldCode } from "../reason.ts";
import { deadlineOf, earliestAdvanceAt, type StepWindow } from "../step-window.ts";
import type { ClusterCount } from "../totals.ts";

/** All that a check may look at. */
export interface CheckInput {
  window: StepWindow;
  comparison: Comparison;
  guardrails: GuardrailReading[];
  /** What the holds, and replies that may be under way, could have hidden. Empty while the holds are being found. */
  losses: Loss[];
  policy: Policy;
  now: number;
}

/** A reason not to trust the evidence enough to advance. A harm that its loss could explain does not abort. */
export interface Hold extends Loss {
  code: HoldCode;
  /** What is wrong, with the numbers, and what to do about it. */
  message: string;
}

export type HoldCheck = (input: CheckInput) => Hold | null;

/** Why the rule was read: its answer is clear, the window is full, or the step's time is up. */
export type Closing = "clear" | "full" | "deadline";

/** `holds` are those that the step had when it was aborted. */
export type Abort = { kind: "abort"; holds: Hold[] } & (
  | { code: "score-drop"; closing: Closing }
  | { code: "error-surge"; cluster: ClusterCount }
  | { code: "guardrail"; guardrails: GuardrailReading[] }
  | { code: "crashes" }
  | { code: "inconclusive" }
);

/** Finds harm that is clear enough to abort at once, before the step's minimum time. */
export type AbortCheck = (input: CheckInput, holds: Hold[]) => Abort | null;

/**
 * Some holds apply only once both arms have their minimum of scores, so that one judge's batch arriving first
 * raises no alert. That is safe, because no window closes before its minimums.
 */
export function hasEnoughScores({ window, policy }: CheckInput): boolean {
  return ARMS.every((arm) => window.totals.arms[arm].judged >= policy.gate.minInteractions);
}

/** Some holds are for what may simply be slow to come, and apply only once the step could close. */
export function hasHadItsTime({ window, policy, now }: CheckInput): boolean {
  return now >= Math.min(earliestAdvanceAt(window, policy), deadlineOf(window, policy));
}
