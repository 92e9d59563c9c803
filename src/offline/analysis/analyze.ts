import { describeLackOfData, withoutData } from "../../core/decide/gate/checks/guardrail-no-data.ts";
import { describeFloor } from "../../core/decide/gate/checks/scores-at-floor.ts";
import { describeGaps } from "../../core/decide/gate/checks/values-missing.ts";
import { type Comparison, compare, isClearAmongFew, readRule } from "../../core/decide/gate/compare.ts";
import { countFigures } from "../../core/decide/gate/count-figures.ts";
import { describeMinimums } from "../../core/decide/gate/describe-comparison.ts";
import { clearAbortAlpha, noEarlierSteps } from "../../core/decide/gate/earlier-steps.ts";
import { readGuardrails } from "../../core/decide/gate/guardrails/read-guardrails.ts";
import type { GuardrailReading } from "../../core/decide/gate/guardrails/reading.ts";
import { emptySubject, emptyTotals, type SubjectTotals } from "../../core/decide/gate/totals.ts";
import { namedGuardrails } from "../../core/decide/policy/guardrails.ts";
import type { Policy } from "../../core/decide/policy/policy.ts";
import { ARMS, type ByArm } from "../../core/decide/split/split.ts";
import type { Export } from "./export.ts";
import { readInteractions, type Skipped } from "./interactions.ts";

export interface Analysis {
  verdict: "abort" | "pause" | "advance" | "collect";
  /** Why the export cannot pass the canary, whatever its scores. */
  doubt: string | null;
  comparison: Comparison;
  guardrails: GuardrailReading[];
  skipped: Skipped;
}

/** Reads the rule and the guardrails once on an export, in which both arms count as fully sampled. */
export function analyze(file: Export, variants: ByArm<string>, policy: Policy): Analysis {
  const { scale } = policy;
  const metricNames = [...namedGuardrails(policy.guardrails, "metrics").keys()];
  const { byVariant, skipped } = readInteractions(
    file,
    [variants.baseline, variants.canary],
    scale,
    metricNames,
  );
  const totals = emptyTotals();
  const subjects = new Map<string, SubjectTotals>();
  for (const [index, arm] of ARMS.entries()) {
    for (const { subject: name, scores, metrics } of byVariant[index] ?? []) {
      const known = name === null ? undefined : subjects.get(name);
      const subject = known ?? emptySubject();
      if (name !== null) subjects.set(name, subject);
      const figures = { arm, scores, metrics, subjectName: name ?? "", reported: true, reaches: true };
      countFigures(totals, subject, figures, { id: file.name, policy });
    }
  }
  const sampling = { baseline: 1, canary: 1 };
  const comparison = compare(totals, sampling, policy);
  const earlier = noEarlierSteps();
  const guardrails = readGuardrails({ totals, earlier, accepted: [], sampling }, policy);
  const rule = readRule(comparison, policy);
  const { test } = comparison;
  const isWorse = rule
    ? rule === "abort"
    : test !== null && isClearAmongFew(test, totals, sampling, policy, clearAbortAlpha(earlier, policy));
  const doubt = rule ? findDoubt(comparison, guardrails, policy) : describeMinimums(comparison, policy);
  return { verdict: verdictOf(isWorse, guardrails, doubt), doubt, comparison, guardrails, skipped };
}

function findDoubt(comparison: Comparison, guardrails: GuardrailReading[], policy: Policy): string | null {
  const lacking = withoutData(guardrails);
  if (lacking.length > 0) return describeLackOfData(lacking, policy);
  const lost = guardrails.find(({ isOftenLost }) => isOftenLost);
  if (lost) return `A guardrail has too little data: ${lost.name} is often not a finite number.`;
  const gaps = new Set(guardrails.flatMap(({ gap }) => gap ?? []));
  return gaps.size > 0 ? describeGaps([...gaps]) : describeFloor(comparison, policy);
}

function verdictOf(
  isWorse: boolean,
  guardrails: GuardrailReading[],
  doubt: string | null,
): Analysis["verdict"] {
  const actions = guardrails
    .filter(({ state }) => state === "tripped")
    .map(({ guardrail }) => guardrail?.action);
  if (isWorse || actions.includes("abort")) return "abort";
  const isAnyProbable = guardrails.some(({ state, isProbable }) => state === "confirming" && isProbable);
  if (actions.includes("pause") || (isAnyProbable && !doubt)) return "pause";
  return doubt ? "collect" : "advance";
}
