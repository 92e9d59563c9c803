import { ResourceProblem } from "../problem.ts";
import { type FlaggerAnalysis, type FlaggerCanary, HOOK_TYPES, hookPath } from "./canary.ts";

/** The weights at which a Canary waits. Throws a problem if it could climb without asking, or never finish. */
export function readWeights({ spec }: FlaggerCanary): number[] {
  const { analysis, targetRef } = spec;
  if (targetRef.kind !== "Deployment")
    throw new ResourceProblem(
      "UnknownTarget",
      `Its target is a ${targetRef.kind}. Only a Deployment can be gated.`,
    );
  if (!analysis || spec.skipAnalysis)
    throw new ResourceProblem(
      "UngatedStep",
      "The Canary skips its analysis, so Flagger promotes without asking.",
    );
  if (analysis.iterations || spec.provider === "kubernetes") {
    throw new ResourceProblem(
      "BlueGreen",
      "A blue-green or A/B Canary gives the variants no shares of the same traffic. Use stepWeights with a router, and no iterations.",
    );
  }
  const weights = weightsOf(analysis);
  if (weights.length === 0)
    throw new ResourceProblem(
      "NoGatedStep",
      "The Canary has no gated step. Give it stepWeights: [10, 20, 50, 95].",
    );
  const falling = weights.findIndex((weight, index) => weight <= (weights[index - 1] ?? 0));
  if (falling >= 0) {
    const from = weights[falling - 1] ?? 0;
    throw new ResourceProblem(
      "FallingWeights",
      `Flagger cannot go from ${from} to ${weights[falling]}, and would stay at ${from} for good. Make stepWeights rise.`,
    );
  }
  if (weights.some((weight) => weight >= 100)) {
    throw new ResourceProblem(
      "NoBaseline",
      "At a weight of 100 no baseline is left to compare with. End stepWeights at 95, or lower maxWeight.",
    );
  }
  checkHooks(analysis);
  return weights;
}

/** As Flagger reads them: `stepWeight` comes first, and climbs until it has reached the last weight or passed it. */
function weightsOf({ stepWeight = 0, stepWeights = [], maxWeight }: FlaggerAnalysis): number[] {
  if (stepWeight <= 0) return stepWeights;
  const last = Math.min(100, stepWeights.at(-1) ?? (maxWeight || 100));
  return Array.from({ length: Math.ceil(last / stepWeight) }, (_, index) => (index + 1) * stepWeight);
}

function checkHooks({ webhooks = [] }: FlaggerAnalysis): void {
  for (const type of HOOK_TYPES) {
    const ours = webhooks.filter(({ url }) => url.split("?")[0]?.endsWith(hookPath(type)));
    if (ours.length > 0 && ours.every((hook) => hook.type === type)) continue;
    throw new ResourceProblem(
      "MissingHook",
      `The Canary needs a webhook whose URL ends in ${hookPath(type)}, and whose type is ${type}.`,
    );
  }
}
