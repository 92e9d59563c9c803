import type { Policy } from "../../policy/policy.ts";
import { guardrailLabel } from "../guardrails/describe-guardrail.ts";
import type { GuardrailReading } from "../guardrails/reading.ts";
import { type CheckInput, type Hold, hasEnoughScores, hasHadItsTime } from "./check.ts";

/** Holds a step that could otherwise close, while a guardrail that the policy requires has too little data. */
export function checkGuardrailNoData(input: CheckInput): Hold | null {
  const { guardrails, policy } = input;
  const lacking = withoutData(guardrails);
  if (lacking.length === 0 || !hasEnoughScores(input) || !hasHadItsTime(input)) return null;
  return { code: "guardrail-no-data", message: describeLackOfData(lacking, policy) };
}

/** The required guardrails that cannot be read. One category or judge with data is enough for its kind. */
export function withoutData(guardrails: GuardrailReading[]): GuardrailReading[] {
  const isCovered = ({ kind, hasEnoughData }: GuardrailReading): boolean => {
    // The rule has its own minimums for scores, and large subjects may not exist or have moved yet.
    if (kind === "score") return true;
    if (kind === "issue" || kind === "metric") return hasEnoughData;
    return guardrails.some((other) => other.kind === kind && other.hasEnoughData);
  };
  return guardrails.filter((reading) => reading.guardrail?.required && !isCovered(reading));
}

export function describeLackOfData(lacking: GuardrailReading[], { gate }: Policy): string {
  return (
    `A guardrail has too little data: ${lacking.slice(0, 5).map(guardrailLabel).join(", ")} needs values from ${gate.minSubjects} subjects in each arm. ` +
    "Check that both variants report it under that name, or retry under a policy without it."
  );
}
