import type { V1ContainerStatus } from "@kubernetes/client-node";
import {
  conditionOf,
  lastExit,
  lastingContainers,
  type Pod,
} from "../../../integrations/kubernetes/workloads/pods.ts";
import type { Ending } from "../../../local/program.ts";

/** Waiting does not mend these. */
const HOPELESS = /ErrImage|ImagePullBackOff|InvalidImageName|CreateContainer(Config)?Error/;
/** The kubelet gives this as such an error too, for a Secret that was made a moment ago. */
const NOT_YET_KNOWN = /failed to sync \w+ cache/;

/** A description follows the part's name, as in "enrich exited with 1". */
export interface PodEnding extends Ending {
  /** The one whose log tells more. */
  container?: string;
}

function containersOf({ status }: Pod): V1ContainerStatus[] {
  return [...(status.initContainerStatuses ?? []), ...(status.containerStatuses ?? [])];
}

/** Null while the pod runs, or may still come to. `main` is the container that stands for the part. */
export function endingOf(pod: Pod | null, main: string): PodEnding | null {
  if (!pod || pod.metadata.deletionTimestamp)
    return { code: null, description: "was removed from the cluster" };
  const { phase, reason, message } = pod.status;
  if (phase === "Failed" && reason)
    return { code: null, description: `was stopped by its node (${reason}: ${message})` };
  const lasting = lastingContainers(pod);
  for (const status of containersOf(pod)) {
    const { name: container, state: { waiting } = {} } = status;
    const inContainer = container === main ? "" : ` in its container ${container}`;
    const exit = lastExit(status);
    if (exit && (exit.exitCode !== 0 || lasting.includes(status))) {
      const cause = ["Error", "Completed", undefined].includes(exit.reason)
        ? ""
        : ` (${[exit.reason, exit.message].filter(Boolean).join(": ")})`;
      return {
        code: exit.exitCode,
        description: `exited with ${exit.exitCode}${cause}${inContainer}`,
        container,
      };
    }
    if (HOPELESS.test(waiting?.reason ?? "") && !NOT_YET_KNOWN.test(waiting?.message ?? ""))
      return {
        code: null,
        description: `could not be started${inContainer} (${waiting?.reason}: ${waiting?.message})`,
        container,
      };
  }
  return null;
}

/** What a pod that has not ended still waits for. Null once its containers run, and have passed their own probes. */
export function lackOfPod(pod: Pod): { why: string; container?: string } | null {
  const scheduled = conditionOf(pod, "PodScheduled");
  if (scheduled?.status === "False") return { why: `its pod cannot be scheduled (${scheduled.message})` };
  if (conditionOf(pod, "ContainersReady")?.status === "True") return null;
  const unready = containersOf(pod).find(({ ready }) => !ready);
  if (!unready) return { why: "no node has started its pod" };
  const waiting = unready.state?.waiting;
  const how = waiting ? `is waiting (${waiting.reason})` : "runs, and is not ready";
  return { why: `its container ${unready.name} ${how}`, container: unready.name };
}
