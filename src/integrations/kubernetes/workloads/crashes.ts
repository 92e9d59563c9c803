import type { Crashes } from "../../../core/decide/gate/pods.ts";
import { ARMS, type ByArm } from "../../../core/decide/split/split.ts";
import {
  countExits,
  isLeaving,
  isReady,
  lastExit,
  lastingContainers,
  type Pod,
  wasLostWithNode,
} from "./pods.ts";

export interface CrashLog {
  crashes: Crashes;
  /** By pod and container, its exits so far. A pod is entered when it is first seen ready, so a hard start is no crash. */
  exits: Record<string, number>;
}

/** Adds the crashes that the pods have had since the log was written. `weight` is the canary's percentage. */
export function withNewCrashes(log: CrashLog, pods: ByArm<Pod[]>, weight: number): CrashLog {
  const crashes = structuredClone(log.crashes);
  const exits: CrashLog["exits"] = {};
  const staying = (own: Pod[]): Pod[] => own.filter((pod) => !isLeaving(pod));
  // Some faults come with requests, and some with a pod's age. The larger of the two shares is fair to both.
  const shareOfPods = staying(pods.canary).length / staying([...pods.canary, ...pods.baseline]).length;
  const share = Math.max(weight / 100, shareOfPods);

  for (const arm of ARMS) {
    for (const pod of staying(pods[arm])) {
      for (const container of lastingContainers(pod)) {
        const key = `${pod.metadata.uid} ${container.name}`;
        const before = log.exits[key] ?? (isReady(pod) ? countExits(container) : undefined);
        if (before === undefined) continue;
        const added = Math.max(0, countExits(container) - before);
        exits[key] = before + added;
        if (added === 0 || wasLostWithNode(container)) continue;
        crashes.count[arm] += added;
        crashes.expectedOfCanary += added * share;
        if (lastExit(container)?.reason === "OOMKilled") crashes.outOfMemory[arm]++;
      }
    }
  }
  return { crashes, exits };
}
