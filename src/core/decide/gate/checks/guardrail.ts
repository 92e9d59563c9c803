import type { Guardrail } from "../../policy/guardrails.ts";
import type { GuardrailReading } from "../guardrails/reading.ts";
import type { Abort, CheckInput, Hold } from "./check.ts";

/** Aborts when a guardrail whose action is `abort` has tripped. */
export function checkGuardrails(input: CheckInput, holds: Hold[]): Abort | null {
  const guardrails = trippedGuardrails(input, "abort");
  return guardrails.length > 0 ? { kind: "abort", code: "guardrail", guardrails, holds } : null;
}

export function trippedGuardrails(
  { guardrails }: CheckInput,
  action: Guardrail["action"],
): GuardrailReading[] {
  return guardrails.filter(({ state, guardrail }) => state === "tripped" && guardrail?.action === action);
}
