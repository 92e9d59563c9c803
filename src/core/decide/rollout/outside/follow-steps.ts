import type { Reason } from "../../gate/reason.ts";
import { stepSampling, stepSetup, stepWeight, testedSteps } from "../../policy/ladder.ts";
import type { Policy } from "../../policy/policy.ts";
import { type Change, type DecisionContext, recordDecision, serveSplitNow, withRollout } from "../change.ts";
import { pause } from "../pause.ts";
import { openStepOf, type Rollout } from "../rollout.ts";
import { onStepApplied, openWindow } from "../steps.ts";
import { CONTROLLER_NAMES, type ControllerView } from "./view.ts";

/** Whether the controller has gone back a step, or has other steps, so that the rollout's windows no longer fit. */
export function hasStartedOver(live: Rollout, { progress, policy }: ControllerView): boolean {
  if (!progress || !policy) return false;
  const weightsOf = (one: Policy): string =>
    testedSteps(one)
      .map((step) => stepWeight(one, step))
      .join();
  return progress.step < openStepOf(live) || weightsOf(policy) !== weightsOf(live.policy);
}

/** The controller has made the live canary its baseline, with or without the gate's leave. */
export function followPromotion(change: Change, view: ControllerView, context: DecisionContext): Change {
  const live = change.live as Rollout;
  const moved = moveTo(change, live, testedSteps(live.policy).length + 1, view, context);
  const next = onStepApplied(moved, moved.live as Rollout, context);
  return { ...next, agent: { ...next.agent, appliedRevision: next.agent.served.revision } };
}

/** Keeps the live rollout's window on the step and the share that the controller serves. */
export function followStep(change: Change, view: ControllerView, context: DecisionContext): Change {
  const live = change.live as Rollout;
  const { step = 0, share = null, waitsForItself = false } = view.progress ?? {};
  const hasBothArms = share !== null && share > 0 && share < 100;
  if (hasBothArms && step > openStepOf(live) && step >= live.step)
    return openServedStep(moveTo(change, live, step, view, context), live, share, context);

  const rollout = hasBothArms && step === openStepOf(live) ? withShare(live, share) : live;
  // A promotion by hand takes the controller through all its steps, in its own time.
  const isPassingSteps = view.progress !== null && live.step > step + 1;
  const isTargetWaiting =
    live.phase === "starting" && (waitsForItself || isPassingSteps || view.problem !== null);
  if (isTargetWaiting === Boolean(live.isTargetWaiting))
    return rollout === live ? change : withRollout(change, rollout);
  const since = live.phase === "starting" ? context.now : live.since;
  return withRollout(change, { ...rollout, isTargetWaiting, since });
}

/** Puts the rollout on the controller's step, and records it if the gate had not allowed that. */
function moveTo(
  change: Change,
  live: Rollout,
  step: number,
  { kind }: ControllerView,
  context: DecisionContext,
): Change {
  const { takenBackStep = 0, isTargetWaiting: _, ...rest } = live;
  const rollout = { ...rest, step };
  const name = CONTROLLER_NAMES[kind];
  if (step <= live.step) return withRollout(change, rollout);
  if (step <= takenBackStep) {
    const reason: Reason = { code: "passed", message: `${name} had been let through before the pause.` };
    return withRollout(change, { ...rollout, reason });
  }
  const weight = stepWeight(live.policy, step);
  const what = weight === 100 ? "Promoted" : `Moved to ${weight}%`;
  const reason: Reason = { code: "gate-skipped", message: `${what} in ${name}, which skipped the gate.` };
  const skipped = testedSteps(live.policy).filter(
    (one) => one >= Math.max(live.step, takenBackStep) && one < step,
  );
  const skippedSteps = [...(live.skippedSteps ?? []), ...skipped];
  return recordDecision(change, { ...rollout, reason, skippedSteps }, context, "gate-skipped");
}

function openServedStep(change: Change, before: Rollout, weight: number, context: DecisionContext): Change {
  const rollout = change.live as Rollout;
  const { id, agent, baseline, canary, policy, step, podLabels } = rollout;
  const sampling = stepSampling(policy, step, weight);
  const split = { agent, baseline, canary, weight, sampling, salt: id, ...(podLabels && { podLabels }) };
  const setup = { kind: stepSetup(policy, step).kind, weight, previousWeight: before.weight, sampling };
  const opened = openWindow(serveSplitNow(change, split), rollout, setup, context);
  // A person's pause stands. A freeze pauses it again by itself.
  if (before.phase !== "paused" || before.reason.code !== "paused") return opened;
  return pause(opened, opened.live as Rollout, context, { code: "paused", why: ", as it was before" });
}

/** Where the share is that of the pods, it moves with an autoscaler. The step keeps its evidence. */
function withShare(rollout: Rollout, weight: number): Rollout {
  const open = rollout.windows.at(-1);
  if (!open || open.weight === weight) return rollout;
  const previousWeight = Math.max(open.previousWeight, open.weight);
  return { ...rollout, weight, windows: rollout.windows.with(-1, { ...open, weight, previousWeight }) };
}
