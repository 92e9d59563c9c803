import type {
  V1ContainerStateTerminated,
  V1ContainerStatus,
  V1PodSpec,
  V1PodStatus,
} from "@kubernetes/client-node";
import type { KubeObject } from "../kinds.ts";

export interface Pod extends KubeObject {
  spec: V1PodSpec;
  status: V1PodStatus;
}

/** The reasons that a kubelet gives for a container that ended with its node or its runtime. */
const LOST_WITH_NODE = ["Unknown", "ContainerStatusUnknown"];

export function conditionOf(
  { status }: Pod,
  type: string,
): NonNullable<V1PodStatus["conditions"]>[number] | undefined {
  return status.conditions?.find((condition) => condition.type === type);
}

export function isReady(pod: Pod): boolean {
  return conditionOf(pod, "Ready")?.status === "True";
}

/** Whether it is being deleted or evicted, so that nothing that its containers do now is held against it. */
export function isLeaving(pod: Pod): boolean {
  const isDisrupted = conditionOf(pod, "DisruptionTarget")?.status === "True";
  return isDisrupted || pod.metadata.deletionTimestamp !== undefined || pod.status.phase === "Failed";
}

/** The containers that should always run, which include sidecars. */
export function lastingContainers({ spec, status }: Pod): V1ContainerStatus[] {
  const isSidecar = ({ name }: V1ContainerStatus): boolean =>
    spec.initContainers?.some((one) => one.name === name && one.restartPolicy === "Always") ?? false;
  return [...(status.initContainerStatuses?.filter(isSidecar) ?? []), ...(status.containerStatuses ?? [])];
}

export function lastExit({ state, lastState }: V1ContainerStatus): V1ContainerStateTerminated | undefined {
  return state?.terminated ?? lastState?.terminated;
}

/** A restart is counted only when it begins, which can be minutes after the exit. */
export function countExits(container: V1ContainerStatus): number {
  return container.restartCount + Number(!container.state?.running && lastExit(container) !== undefined);
}

export function wasLostWithNode(container: V1ContainerStatus): boolean {
  return LOST_WITH_NODE.includes(lastExit(container)?.reason ?? "");
}
