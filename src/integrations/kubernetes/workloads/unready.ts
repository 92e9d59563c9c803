import type { V1ContainerStatus } from "@kubernetes/client-node";
import type { BreakCause } from "../../../core/decide/gate/pods.ts";
import { counted } from "../../../core/text/excerpts.ts";
import {
  conditionOf,
  countExits,
  isLeaving,
  isReady,
  lastExit,
  lastingContainers,
  type Pod,
  wasLostWithNode,
} from "./pods.ts";

/** Why some of a variant's pods take no requests, in the cluster's own terms. `why` is empty if it gives none. */
export function explainUnready(pods: Pod[], creationFailure: string | undefined): BreakCause {
  const unready = pods.filter((pod) => !isLeaving(pod) && !isReady(pod));
  const failing = unready.find(hasFailed);
  const reasons = [...(failing ? [failing] : unready).map(describePod), creationFailure];
  const leaving = pods.some(isLeaving) ? "A pod was evicted or deleted, and is being replaced." : "";
  return { why: reasons.find(Boolean) ?? leaving, isOwnFault: failing !== undefined };
}

/** Whether a container has crashed or has stopped being ready. One that is only starting has done neither. */
function hasFailed(pod: Pod): boolean {
  const unreadySince = conditionOf(pod, "Ready")?.lastTransitionTime;
  return lastingContainers(pod).some((container) => {
    if (container.ready || wasLostWithNode(container)) return false;
    const startedAt = container.state?.running?.startedAt;
    return countExits(container) > 0 || Boolean(startedAt && unreadySince && unreadySince > startedAt);
  });
}

function describePod(pod: Pod): string | null {
  const { name } = pod.metadata;
  const scheduled = conditionOf(pod, "PodScheduled");
  if (scheduled?.status === "False") return `The pod ${name} is ${scheduled.reason}: ${scheduled.message}`;
  const { initContainerStatuses = [], containerStatuses = [] } = pod.status;
  const container = [...initContainerStatuses, ...containerStatuses].find(({ ready }) => !ready);
  return container ? `The container ${container.name} of ${name} ${describeContainer(container)}` : null;
}

/** An exit's message is left out. It can be the end of the container's log, with users' words in it. */
function describeContainer(container: V1ContainerStatus): string {
  const { waiting, running } = container.state ?? {};
  const exit = lastExit(container);
  const exits =
    exit &&
    `exited ${counted(countExits(container), "time")}, last with code ${exit.exitCode} (${exit.reason}).`;
  if (waiting?.reason === "CrashLoopBackOff") return `is in CrashLoopBackOff. It has ${exits ?? "exited."}`;
  if (waiting) return `is waiting: ${waiting.reason}. ${waiting.message ?? ""}`.trim();
  if (!running) return `has ${exits ?? "stopped."}`;
  return `is running, and is not ready.${exits ? ` It has ${exits}` : ""}`;
}
