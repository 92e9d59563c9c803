import type { OutputTail } from "../../../local/output-tail.ts";
import type { Ready } from "../../manifest/fields.ts";
import { LOOPBACK } from "../../running/aliases.ts";
import { lackAtPath, lackInLog } from "../../running/ready.ts";
import type { Forward } from "./forward.ts";
import { objectName } from "./names.ts";
import type { ClusterObjects, PodsTestbox } from "./pods-testbox.ts";
import { type PodStart, type RunningPod, runPod } from "./run-pod.ts";

export interface PartStart extends Pick<PodStart, "name" | "plan" | "readyWithin" | "onRelayLine"> {
  /** The pod's port to which this machine's alias leads. */
  port?: number;
  ready: Ready | undefined;
  lackOfRelay?(): string | null;
}

/** Runs the pod of a store or a fork, and leads its alias there. */
export function startPod(
  testbox: PodsTestbox,
  objects: ClusterObjects,
  { port, ready, lackOfRelay, ...start }: PartStart,
): Promise<RunningPod> {
  const { name } = start;
  const serviceName = objectName(testbox, name);
  const metadata = objects.owned(`${serviceName}-${objects.starts}`, serviceName);
  const forward = testbox.forwards.get(name) as Forward;
  forward.target = port ? { pod: metadata.name, port } : null;
  const findLack = (log: OutputTail): Promise<string | null> | string | null => {
    const lack = lackOfRelay?.();
    if (lack || ready === undefined) return lack ?? null;
    return typeof ready === "object"
      ? lackInLog(log.since(0), ready.log)
      : lackAtPath(`http://${LOOPBACK}:${forward.port}`, ready);
  };
  return runPod(testbox.cluster, { ...start, metadata, findLack }, testbox.scratch.signal, (pod) =>
    objects.pods.set(name, pod),
  );
}
