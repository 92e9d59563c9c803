import { readRule } from "../gate/compare.ts";
import type { GateReading } from "../gate/decide.ts";
import { describeComparison } from "../gate/describe-comparison.ts";
import { describeGuardrail } from "../gate/guardrails/describe-guardrail.ts";
import { awaitsApproval, isLive, type Rollout } from "./rollout.ts";

/** Something that the gate has against a canary. Its key stays the same while its figures move. */
export interface Concern {
  key: string;
  message: string;
}

/** All that a person overrules by promoting a live rollout now. */
export function concernsOf(rollout: Rollout, reading: GateReading | null): Concern[] {
  if (!isLive(rollout) || !reading) return [];
  const { verdict, guardrails, comparison } = reading;
  const concerns: Concern[] = [];
  if (readRule(comparison, rollout.policy) === "abort") {
    const message = `The abort rule is met. ${describeComparison(comparison, rollout.policy)}`;
    concerns.push({ key: "drop", message });
  }
  for (const guardrail of guardrails) {
    const { key, state } = guardrail;
    if (state !== "tripped" && state !== "confirming") continue;
    const what = state === "tripped" ? "has tripped" : "is past its limit";
    concerns.push({
      key: `${state} ${key}`,
      message: `A guardrail ${what}: ${describeGuardrail(guardrail)}.`,
    });
  }
  // What it is paused for stands until a person accepts it, even if later replies have diluted it.
  for (const { key } of rollout.tripped) {
    if (!concerns.some((concern) => concern.key === `tripped ${key}`))
      concerns.push({ key: `tripped ${key}`, message: rollout.reason.message });
  }
  if (verdict.kind === "hold")
    concerns.push(...verdict.holds.map(({ code, message }) => ({ key: code, message })));
  if (awaitsApproval(rollout) && (rollout.pods?.asked || rollout.drift === "asked"))
    concerns.push({ key: rollout.pods?.asked ? "pods" : "drift", message: rollout.reason.message });
  return concerns;
}
