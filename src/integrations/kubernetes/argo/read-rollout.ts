import type { Policy } from "../../../core/decide/policy/policy.ts";
import type { ControllerProgress } from "../../../core/decide/rollout/outside/view.ts";
import { policyFor } from "../outside/annotations.ts";
import type { ResourceReading } from "../outside/outside-controller.ts";
import { orProblem, ResourceProblem } from "../problem.ts";
import { sourceOf } from "../resource.ts";
import { type ArgoRollout, percentOf, toPercent } from "./rollout.ts";
import { type GatedSteps, readGatedSteps } from "./steps.ts";

const STEP_PAUSE = "CanaryPauseStep";

export function readArgoRollout(rollout: ArgoRollout): ResourceReading {
  const { result: plan, problem } = orProblem(() => planOf(rollout));
  const { stableRS: baseline, currentPodHash, abort = false } = rollout.status ?? {};
  if (!baseline) return { view: null, problem };
  const canary = currentPodHash && currentPodHash !== baseline ? currentPodHash : null;
  const progress = plan && hasCurrentStatus(rollout) ? progressOf(rollout, plan.steps) : null;
  const view = {
    kind: "argo" as const,
    uid: rollout.metadata.uid ?? "",
    problem: problem?.message ?? null,
    checksum: rollout.status?.currentStepHash,
    baseline,
    canary,
    isAborted: abort,
    isWithdrawn: isWithdrawn(rollout),
    policy: plan?.policy ?? null,
    progress,
    note: problem?.message ?? describeWork(rollout, progress),
    source: sourceOf(rollout),
  };
  return { view, problem };
}

/** Whether it stands at one of Scoregate's pauses, and at nothing else, such as an inconclusive analysis. */
export function waitsAtGate(rollout: ArgoRollout): boolean {
  const { currentStepIndex, pauseConditions = [] } = rollout.status ?? {};
  const isAtPause = gatePauses(readGatedSteps(rollout)).some((index) => index === currentStepIndex);
  return isAtPause && pauseConditions.length > 0 && !hasOwnPause(rollout);
}

function planOf(rollout: ArgoRollout): { steps: GatedSteps; policy: Policy } {
  const steps = readGatedSteps(rollout);
  const policy = policyFor(
    "argo",
    rollout.metadata,
    steps.gates.map(({ percent }) => percent),
  );
  if (steps.firstPause === null && policy.approveBefore.some((step) => step === policy.steps[0])) {
    throw new ResourceProblem(
      "UngatedStep",
      "The policy asks for approval before the first step, so put pause: {} before the first setWeight.",
    );
  }
  return { steps, policy };
}

function gatePauses({ firstPause, gates }: GatedSteps): (number | null)[] {
  return [firstPause, ...gates.map(({ pauseIndex }) => pauseIndex)];
}

function hasOwnPause({ spec, status }: ArgoRollout): boolean {
  return Boolean(spec?.paused || status?.pauseConditions?.some(({ reason }) => reason !== STEP_PAUSE));
}

/** Until Argo has taken a spec up, the step's index may be one into other steps. */
function hasCurrentStatus({ metadata, status }: ArgoRollout): boolean {
  const isInvalid = status?.conditions?.some((one) => one.type === "InvalidSpec" && one.status === "True");
  return status?.observedGeneration === String(metadata.generation) && !isInvalid;
}

function progressOf(rollout: ArgoRollout, steps: GatedSteps): ControllerProgress {
  const index = rollout.status?.currentStepIndex ?? 0;
  const pauses = gatePauses(steps);
  const step = pauses.filter((pause) => pause === null || index > pause).length;
  const gate = steps.gates[step - 1];
  const current = rollout.spec?.strategy?.canary?.steps?.[index];
  const isOwnStep = current !== undefined && current.setWeight === undefined && !pauses.includes(index);
  return {
    step,
    share: gate && index > gate.weightIndex ? servedShare(rollout) : null,
    waitsForItself: isOwnStep || hasOwnPause(rollout),
  };
}

/** Null while it is changing. Without a router, it is the canary's share of the pods, whatever the weight. */
function servedShare(rollout: ArgoRollout): number | null {
  const { currentPodHash, canary, replicas, updatedReplicas = 0, availableReplicas } = rollout.status ?? {};
  if (!isRouted(rollout))
    return replicas && replicas === availableReplicas ? percentOf(updatedReplicas, replicas) : null;
  const weights = canary?.weights;
  if (!weights || weights.canary.podTemplateHash !== currentPodHash || weights.verified === false)
    return null;
  return toPercent(rollout, weights.canary.weight ?? 0);
}

function isRouted({ spec }: ArgoRollout): boolean {
  return spec?.strategy?.canary?.trafficRouting !== undefined;
}

function isWithdrawn(rollout: ArgoRollout): boolean {
  const { stableRS, currentPodHash, abort, abortedAt, canary, pauseConditions } = rollout.status ?? {};
  if (abort && !abortedAt) return false;
  if (!isRouted(rollout)) {
    const { replicas = 0, updatedReplicas = 0 } = rollout.status ?? {};
    if (currentPodHash === stableRS) return updatedReplicas === replicas;
    // While a new template is on its way to a pause, the pods that are not its own may be an earlier canary's.
    return updatedReplicas === 0 && Boolean(abort || pauseConditions?.length);
  }
  const weights = canary?.weights;
  // After a promotion, the weights still give the new baseline 100 as the canary.
  if (!weights || weights.canary.podTemplateHash === stableRS) return true;
  return !weights.canary.weight && weights.verified !== false;
}

function describeWork({ spec, status }: ArgoRollout, progress: ControllerProgress | null): string {
  if (status?.abort && spec?.paused)
    return "Argo Rollouts moves no pods while it is paused. Set spec.paused to false.";
  if (status?.abort) return "Argo Rollouts has been told to abort it.";
  if (!progress) return "Argo Rollouts has not accepted the Rollout's latest spec.";
  const count = spec?.strategy?.canary?.steps?.length ?? 0;
  const index = status?.currentStepIndex ?? 0;
  if (index >= count) return "Argo Rollouts is giving it all the pods.";
  const where = `Argo Rollouts is at its step ${index + 1} of ${count}`;
  return progress.waitsForItself ? `${where}, and waits for a pause or an analysis of its own.` : `${where}.`;
}
