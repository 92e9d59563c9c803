import { ResourceProblem } from "../problem.ts";
import { type ArgoRollout, type ArgoStep, toPercent } from "./rollout.ts";

/** Where Scoregate's steps are among a Rollout's, by index. */
export interface GatedSteps {
  /** The pause before the first weight, if there is one. */
  firstPause: number | null;
  gates: { percent: number; weightIndex: number; pauseIndex: number }[];
}

/** Each weight has the first endless pause after it as its gate. Throws a problem if the Rollout could climb without one. */
export function readGatedSteps(rollout: ArgoRollout): GatedSteps {
  const { blueGreen, canary } = rollout.spec?.strategy ?? {};
  if (blueGreen) {
    throw new ResourceProblem(
      "BlueGreen",
      "A blue-green Rollout never serves both variants, so there is nothing to compare. Use the canary strategy.",
    );
  }
  if (rollout.spec?.rollbackWindow?.revisions) {
    throw new ResourceProblem(
      "UngatedStep",
      "With a rollbackWindow, a recent template skips every step, even one that was rolled back. Take it out, and go back with promote --full.",
    );
  }
  const steps = canary?.steps ?? [];
  const weightIndexes = [...steps.keys()].filter((index) => steps[index]?.setWeight);
  const pauseBetween = (from: number, to = steps.length): number | null => {
    const found = steps.findIndex((step, index) => index >= from && index < to && isEndlessPause(step));
    return found < 0 ? null : found;
  };

  const gates: GatedSteps["gates"] = [];
  for (const [position, weightIndex] of weightIndexes.entries()) {
    const weight = steps[weightIndex]?.setWeight ?? 0;
    const percent = toPercent(rollout, weight);
    const pauseIndex = pauseBetween(weightIndex, weightIndexes[position + 1]);
    const isPromotion = percent >= 100 && pauseIndex === null && weightIndex === weightIndexes.at(-1);
    if (isPromotion) break;
    if (percent >= 100) {
      throw new ResourceProblem(
        "NoBaseline",
        `At setWeight: ${weight} no baseline is left to compare with. Make the last gated weight 95%.`,
      );
    }
    if (pauseIndex === null) {
      throw new ResourceProblem(
        "UngatedStep",
        `The Rollout would leave setWeight: ${weight} without asking. Put pause: {} after it, with no duration.`,
      );
    }
    gates.push({ percent, weightIndex, pauseIndex });
  }
  if (gates.length === 0) {
    throw new ResourceProblem(
      "NoGatedStep",
      "The Rollout has no gated step. Give it a setWeight below 100, followed by pause: {}.",
    );
  }
  return { firstPause: pauseBetween(0, weightIndexes[0]), gates };
}

function isEndlessPause({ pause }: ArgoStep): boolean {
  return pause !== undefined && pause.duration === undefined;
}
