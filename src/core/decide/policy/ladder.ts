import type { WindowSetup } from "../gate/step-window.ts";
import type { Policy } from "./policy.ts";

// Steps count from 1. The one past the last is the promotion.

/** The percentage that a step is named for. */
export function stepName(policy: Policy, step: number): number {
  return policy.steps[step - 1] ?? 100;
}

/** The canary's percentage of traffic at a step. 100 means promotion, since nothing is left to compare with. */
export function stepWeight(policy: Policy, step: number): number {
  return policy.steps[step - 1] === 100 ? 100 - policy.holdback : stepName(policy, step);
}

/** The larger arm is judged at this many times the smaller one's volume. More of it would add little. */
const LARGER_ARM_VOLUME = 1.5;

/** The share of each arm to judge. Rates that the policy states stand, except that the holdback is judged in full. */
export function stepSampling(policy: Policy, step: number): { baseline: number; canary: number } {
  const share = stepWeight(policy, step) / 100;
  const rateFor = (own: number, other: number): number => {
    if (other === 0) return 1;
    return Math.min(1, Number(((LARGER_ARM_VOLUME * other) / own).toPrecision(3)));
  };
  const { baseline = rateFor(1 - share, share), canary = rateFor(share, 1 - share) } = policy.sampling;
  return { baseline: stepName(policy, step) === 100 ? 1 : baseline, canary };
}

export function stepSetup(policy: Policy, step: number): WindowSetup {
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
