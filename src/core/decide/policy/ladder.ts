import type { WindowSetup } from "../gate/step-window.ts";
import { type Policy, SHADOW, type StepName } from "./policy.ts";

// Steps count from 1. The one past the last is the promotion.

export function stepName(policy: Policy, step: number): StepName {
  return policy.steps[step - 1] ?? 100;
}

/** Such as `20%`. */
export function stepLabel(name: StepName): string {
  return name === SHADOW ? name : `${name}%`;
}

/** The share of requests that the shadow step answers twice. */
export function shadowRate({ sampling }: Policy): number {
  return sampling.shadow ?? 1;
}

/** The canary's percentage of traffic at a step. 100 means promotion, since nothing is left to compare with. */
export function stepWeight(policy: Policy, step: number): number {
  const name = policy.steps[step - 1];
  if (name === SHADOW) return 0;
  return name === 100 ? 100 - policy.holdback : (name ?? 100);
}

/** The larger arm is judged at this many times the smaller one's volume. More of it would add little. */
const LARGER_ARM_VOLUME = 1.5;

/** The share of each arm to judge. Rates that the policy states stand, except that the holdback is judged in full. */
export function stepSampling(
  policy: Policy,
  step: number,
  weight = stepWeight(policy, step),
): { baseline: number; canary: number } {
  const share = weight / 100;
  const rateFor = (own: number, other: number): number => {
    if (other === 0) return 1;
    return Math.min(1, Number(((LARGER_ARM_VOLUME * other) / own).toPrecision(3)));
  };
  const { baseline = rateFor(1 - share, share), canary = rateFor(share, 1 - share) } = policy.sampling;
  return { baseline: stepName(policy, step) === 100 ? 1 : baseline, canary };
}

export function stepSetup(policy: Policy, step: number): WindowSetup {
  if (stepName(policy, step) === SHADOW)
    return { kind: "shadow", weight: 0, previousWeight: 0, sampling: { baseline: 1, canary: 1 } };
  return {
    kind: stepName(policy, step) === 100 ? "holdback" : "split",
    weight: stepWeight(policy, step),
    previousWeight: step > 1 ? stepWeight(policy, step - 1) : 0,
    sampling: stepSampling(policy, step),
  };
}

/** The steps that have a window. */
export function testedSteps(policy: Policy): number[] {
  return policy.steps.map((_, index) => index + 1).filter((step) => stepWeight(policy, step) < 100);
}
