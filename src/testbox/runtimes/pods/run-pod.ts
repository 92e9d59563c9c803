import { json } from "node:stream/consumers";
import { setTimeout as sleep } from "node:timers/promises";
import type { V1Container } from "@kubernetes/client-node";
import { MINUTE, SECOND, spellDuration, toMs } from "../../../core/time/duration.ts";
import { EVENT, type Metadata, POD, pathOf, SECRET } from "../../../integrations/kubernetes/kinds.ts";
import { callApi } from "../../../integrations/kubernetes/request.ts";
import type { Pod } from "../../../integrations/kubernetes/workloads/pods.ts";
import { createOutputTail, type OutputTail } from "../../../local/output-tail.ts";
import { OUTPUT_CHARACTERS } from "../../../local/program.ts";
import { waitUntil } from "../../../local/wait-until.ts";
import { StartFailure } from "../../running/start-failure.ts";
import { API_TIMEOUT_MS, type BaseCluster, orFail } from "./cluster.ts";
import { type PodPlan, withVariablesFrom } from "./fork-pod.ts";
import { followLog, readEndOfLog } from "./logs.ts";
import { endingOf, lackOfPod, type PodEnding } from "./pod-state.ts";
import { RELAY_NAME } from "./relay.ts";

const LOOK_EVERY_MS = 5 * SECOND;
const GONE_WITHIN_MS = 2 * MINUTE;

export interface PodStart {
  /** The part's name in the manifest. */
  name: string;
  metadata: Metadata;
  plan: PodPlan;
  readyWithin: string;
  onRelayLine?(line: string): void;
  /** What it still lacks once its containers are ready, or null. */
  findLack(log: OutputTail): Promise<string | null> | string | null;
}

export interface RunningPod {
  log: OutputTail;
  /** As of the last look, and those are seconds apart. */
  ending(): PodEnding | null;
  look(): Promise<void>;
  /** Has it deleted, which takes a while. */
  remove(): Promise<void>;
  untilGone(): Promise<void>;
}

/** Makes a pod and waits until it is ready. `onMade` gets it first, so that one which fails can be removed too. */
export async function runPod(
  cluster: BaseCluster,
  start: PodStart,
  stop: AbortSignal,
  onMade: (pod: RunningPod) => void,
): Promise<RunningPod> {
  const { api, namespace } = cluster;
  const { name, metadata, plan, readyWithin } = start;
  const removed = new AbortController();
  const signal = AbortSignal.any([stop, removed.signal]);
  let seen: Pod | null = await createPod(cluster, start);
  const look = async (): Promise<void> => {
    // An API server that is away for a moment is no news of the pod.
    seen = await api.find<Pod>(POD, namespace, metadata.name).catch(() => seen);
  };
  const pod: RunningPod = {
    log: createOutputTail(OUTPUT_CHARACTERS),
    ending: () => endingOf(seen, plan.container),
    look,
    async remove(): Promise<void> {
      removed.abort();
      // The next start waits for it to be gone, and says so if it is not.
      await api.remove(POD, { metadata }).catch(() => {});
      await look();
    },
    async untilGone(): Promise<void> {
      await waitUntil(look, () => seen === null, { timeoutMs: GONE_WITHIN_MS, signal: stop });
      if (seen)
        throw new StartFailure(
          `The earlier pod of ${name} is still there, and could answer for the new one.`,
        );
    },
  };
  onMade(pod);

  let isFollowed = false;
  const findLack = async (): Promise<{ why: string; container?: string } | null> => {
    await look();
    if (!seen || pod.ending()) return null;
    if (!isFollowed && seen.status.phase === "Running") {
      isFollowed = true;
      const follow = (container: string, onLine: (line: string) => void): Promise<void> =>
        followLog(cluster, { pod: metadata.name, container }, onLine, signal);
      void follow(plan.container, (line) => pod.log.append(`${line}\n`));
      if (start.onRelayLine) void follow(RELAY_NAME, start.onRelayLine);
    }
    const ofPod = lackOfPod(seen);
    const why = ofPod ? null : await start.findLack(pod.log);
    return ofPod ?? (why ? { why } : null);
  };
  const timeoutMs = toMs(readyWithin);
  const lack = await waitUntil(findLack, (one) => one === null, { timeoutMs, signal });
  const ending = pod.ending();
  if (!lack && !ending) {
    void keepLooking(look, signal);
    return pod;
  }
  const log = await readEndOfLog(cluster, {
    pod: metadata.name,
    container: (ending ?? lack)?.container ?? plan.container,
  });
  if (ending)
    throw new StartFailure(
      `${name} ${ending.description}${ending.code === null ? "" : " before it was ready"}.`,
      log,
    );
  const warning = await readLastWarning(cluster, metadata.name);
  throw new StartFailure(
    `${name} was not ready within ${spellDuration(timeoutMs)}: ${lack?.why}.${warning}`,
    log,
  );
}

async function keepLooking(look: () => Promise<void>, signal: AbortSignal): Promise<void> {
  while (await sleep(LOOK_EVERY_MS, true, { signal, ref: false }).catch(() => false)) await look();
}

/** It is never restarted, so that a crash is seen as one. Its data is thrown away, so it gets no time to shut down. */
async function createPod({ api }: BaseCluster, { name, metadata, plan }: PodStart): Promise<Pod> {
  const { labels, annotations, spec, variables } = plan;
  const names = Object.keys(variables);
  if (names.length > 0)
    await orFail(
      `Making the Secret of ${name}`,
      api.create(SECRET, { metadata, stringData: variables, immutable: true }),
    );
  const withOwn = (container: V1Container): V1Container =>
    container.name === RELAY_NAME ? container : withVariablesFrom(container, metadata.name, names);
  const pod = {
    metadata: { ...metadata, labels: { ...labels, ...metadata.labels }, annotations },
    spec: {
      ...spec,
      initContainers: spec.initContainers?.map(withOwn),
      containers: spec.containers.map(withOwn),
      restartPolicy: "Never",
      terminationGracePeriodSeconds: 1,
    },
    status: {},
  };
  return orFail(`Making the pod of ${name}`, api.create<Pod>(POD, pod));
}

/** Why a volume is not mounted or a probe fails is only in the pod's events. Empty if there is none, or no right to it. */
async function readLastWarning({ access, namespace }: BaseCluster, pod: string): Promise<string> {
  const query = new URLSearchParams({
    fieldSelector: `involvedObject.name=${pod},type=Warning,reason!=FailedScheduling`,
  });
  const call = { method: "GET", path: `${pathOf(EVENT, namespace)}?${query}`, timeoutMs: API_TIMEOUT_MS };
  const events = (await callApi(access, call)
    .then(json)
    .catch(() => null)) as { items: { message: string }[] } | null;
  const last = events?.items.at(-1);
  return last ? ` Its last warning was: ${last.message}` : "";
}
