import type { Policy } from "../../../core/decide/policy/policy.ts";
import type { AgentState } from "../../../core/decide/rollout/agent.ts";
import type { ControllerProgress } from "../../../core/decide/rollout/outside/view.ts";
import { HOUR, MINUTE, SECOND, toMs } from "../../../core/time/duration.ts";
import { policyFor } from "../outside/annotations.ts";
import type { ResourceReading } from "../outside/outside-controller.ts";
import { orProblem, ResourceProblem } from "../problem.ts";
import { sourceOf } from "../resource.ts";
import { digest } from "../workloads/variant.ts";
import type { FlaggerCanary } from "./canary.ts";
import { checksumOf } from "./checksum.ts";
import { readWeights } from "./steps.ts";

/** From `Promoting` on, the primary has the canary's template, and Flagger no longer asks whether to roll back. */
const PROMOTED_PHASES = ["Initialized", "Promoting", "Finalising", "Succeeded"];
const TESTING_PHASES = ["Progressing", "WaitingPromotion"];

/** Beside its failed checks, Flagger takes up to this many intervals to begin a step. */
const INTERVALS_TO_BEGIN = 3;

export function readFlaggerCanary(resource: FlaggerCanary, known: AgentState | null): ResourceReading {
  const { result: plan, problem } = orProblem(() => planOf(resource));
  const baseline = baselineOf(resource, known);
  if (!baseline) return { view: null, problem };
  const { phase = "", canaryWeight = 0 } = resource.status ?? {};
  const current = variantOf(resource);
  const isAborted = phase === "Failed";
  const canary = (isAborted || TESTING_PHASES.includes(phase)) && current !== baseline ? current : null;
  const isPromoting = phase === "Promoting";
  const view = {
    kind: "flagger" as const,
    uid: resource.metadata.uid ?? "",
    problem: problem?.message ?? null,
    checksum: checksumOf(resource),
    baseline,
    canary,
    isAborted,
    // While it waits for a promotion, the status says 0 and the route keeps the last weight.
    isWithdrawn: isPromoting || (canaryWeight === 0 && phase !== "WaitingPromotion"),
    policy: plan?.policy ?? null,
    progress: plan && progressOf(resource, plan.weights),
    note:
      problem?.message ??
      `Flagger asks every ${intervalMs(resource) / SECOND} seconds, while the pods are ready.`,
    source: sourceOf(resource),
  };
  return { view, problem };
}

/** Whether Flagger is testing the baseline against itself, as it does when a ConfigMap is changed back. */
export function repeatsBaseline(resource: FlaggerCanary, { agent }: AgentState): boolean {
  return (
    TESTING_PHASES.includes(resource.status?.phase ?? "") && variantOf(resource) === agent.desired.baseline.id
  );
}

/** Flagger's hash of the template, and one of the ConfigMaps and Secrets, if it has any. */
function variantOf({ status }: FlaggerCanary): string {
  const { lastAppliedSpec = "", trackedConfigs = {} } = status ?? {};
  if (Object.keys(trackedConfigs).length === 0) return lastAppliedSpec;
  return `${lastAppliedSpec}-${digest(trackedConfigs).slice(0, 6)}`;
}

/** The status names the primary's ConfigMaps only until the next variant, so the agent remembers them. */
function baselineOf(resource: FlaggerCanary, known: AgentState | null): string | undefined {
  const { phase = "", lastPromotedSpec } = resource.status ?? {};
  if (PROMOTED_PHASES.includes(phase)) return variantOf(resource);
  if (!known) return lastPromotedSpec;
  const baseline = known.agent.desired.baseline.id;
  const hasPromotedTemplate = (variant: string): boolean => variant.split("-")[0] === lastPromotedSpec;
  // The live canary may have been promoted, and the next one have come, since the last look.
  const live = known.live?.canary.id ?? baseline;
  const isOver = phase === "Waiting" || live !== variantOf(resource);
  return isOver && hasPromotedTemplate(live) && !hasPromotedTemplate(baseline) ? live : baseline;
}

function planOf(resource: FlaggerCanary): { weights: number[]; policy: Policy } {
  const weights = readWeights(resource);
  const { phase, canaryWeight } = resource.status ?? {};
  if (phase === "Progressing" && canaryWeight && !weights.includes(canaryWeight)) {
    throw new ResourceProblem(
      "UngatedStep",
      `The canary has ${canaryWeight}%, which is no longer a step, so Flagger's next could be 100. Put that step back, or abort.`,
    );
  }
  const policy = policyFor("flagger", resource.metadata, weights);
  const neededMs = ((resource.spec.analysis?.threshold ?? 1) + INTERVALS_TO_BEGIN) * intervalMs(resource);
  if (neededMs <= toMs(policy.step.readyWithin)) return { weights, policy };
  const readyWithin = `${Math.ceil(neededMs / SECOND)}s`;
  return { weights, policy: { ...policy, step: { ...policy.step, readyWithin } } };
}

function progressOf({ spec, status }: FlaggerCanary, weights: number[]): ControllerProgress {
  const isAtEnd = status?.phase === "WaitingPromotion";
  const gates = spec.analysis?.webhooks?.filter(({ type }) => type === "confirm-traffic-increase") ?? [];
  const hasOwnGate = gates.length > 1;
  const step = isAtEnd ? weights.length : weights.indexOf(status?.canaryWeight ?? 0) + 1;
  return {
    step,
    share: weights[step - 1] ?? null,
    waitsForItself: isAtEnd || hasOwnGate || spec.suspend === true,
  };
}

/** The CRD allows a number and a unit at its start, as in `1m30s`. */
function intervalMs({ spec }: FlaggerCanary): number {
  const units: Record<string, number> = { ms: 1, s: SECOND, m: MINUTE, h: HOUR };
  const parts = [...(spec.analysis?.interval ?? "1m").matchAll(/([\d.]+)(ms|s|m|h)/g)];
  const ms = parts.reduce((total, [, count, unit = ""]) => total + Number(count) * (units[unit] ?? 0), 0);
  return Math.max(10 * SECOND, ms);
}
