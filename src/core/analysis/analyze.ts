import { withoutData } from "../gate/checks/guardrail-no-data.ts";
import { type Comparison, compare, readRule } from "../gate/compare.ts";
import { countScores } from "../gate/count-scores.ts";
import { noEarlierSteps } from "../gate/earlier-steps.ts";
import { countSeries } from "../gate/guardrails/count-series.ts";
import { type GuardrailReading, readGuardrails } from "../gate/guardrails/read-guardrails.ts";
import { emptySubject, emptyTotals, type SubjectTotals } from "../gate/totals.ts";
import { namedGuardrails } from "../policy/guardrails.ts";
import type { Policy } from "../policy/policy.ts";
import { ARMS, type ByArm } from "../split/split.ts";
import type { Export } from "./export.ts";
import { readInteractions, type Skipped } from "./interactions.ts";

export interface Analysis {
  verdict: "abort" | "pause" | "advance" | "collect";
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
      countScores(totals, subject, { arm, reported: false, scores, scale });
      countSeries(totals, subject, { arm, scores, metrics }, policy);
    }
  }
  const sampling = { baseline: 1, canary: 1 };
  const comparison = compare(totals, sampling, policy);
  const guardrails = readGuardrails({ totals, earlier: noEarlierSteps(), accepted: [] }, policy, sampling);
  return { verdict: verdictOf(readRule(comparison, policy), guardrails), comparison, guardrails, skipped };
}

function verdictOf(rule: "abort" | "advance" | null, guardrails: GuardrailReading[]): Analysis["verdict"] {
  const actions = guardrails
    .filter(({ state }) => state === "tripped")
    .map(({ guardrail }) => guardrail?.action);
  if (rule === "abort" || actions.includes("abort")) return "abort";
  if (actions.includes("pause")) return "pause";
  const isUnreadable =
    withoutData(guardrails).length > 0 || guardrails.some(({ isOftenLost }) => isOftenLost);
  return rule === null || isUnreadable ? "collect" : "advance";
}
