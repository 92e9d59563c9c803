import { logE } from "../distributions.ts";
import type { Crashes, PodEvidence, Setbacks } from "../pods.ts";
import type { Abort, CheckInput, Hold } from "./check.ts";
import { SURGE_RATIOS } from "./error-surge.ts";

const TO_ABORT = { crashes: 3, likelihoodRatio: 100 };
const TO_ASK = { crashes: 2, likelihoodRatio: 2, breaks: 3 };

/** Aborts when the canary's containers clearly crash more than its share explains. */
export function checkCrashes({ window: { pods } }: CheckInput, holds: Hold[]): Abort | null {
  if (!pods || pods.crashes.count.canary < TO_ABORT.crashes) return null;
  const isClear = likelihoodRatio(pods.crashes) >= TO_ABORT.likelihoodRatio;
  return isClear ? { kind: "abort", code: "crashes", holds } : null;
}

/** The canary's setbacks, if they are too few to abort it and too many for its traffic to grow unasked. */
export function findUnacceptedSetbacks(pods: PodEvidence | undefined): Setbacks | null {
  if (!pods) return null;
  const crashes = pods.crashes.count.canary;
  const breaks = Math.max(0, pods.breaks.filter(({ isOwnFault }) => isOwnFault).length - crashes);
  const crashesMore =
    crashes - pods.accepted.crashes >= TO_ASK.crashes &&
    likelihoodRatio(pods.crashes) >= TO_ASK.likelihoodRatio;
  return crashesMore || breaks - pods.accepted.breaks >= TO_ASK.breaks ? { crashes, breaks } : null;
}

function likelihoodRatio({ count, expectedOfCanary }: Crashes): number {
  const share = expectedOfCanary / (count.canary + count.baseline);
  return Math.exp(logE(SURGE_RATIOS, count.canary, count.baseline, share));
}
