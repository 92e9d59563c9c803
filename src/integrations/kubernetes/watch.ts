import { createInterface } from "node:readline";
import { setTimeout as sleep } from "node:timers/promises";
import { SECOND } from "../../core/time/duration.ts";
import type { ClusterAccess } from "./access.ts";
import type { Metadata } from "./kinds.ts";
import { callApi } from "./request.ts";

const RECONNECT_MS = SECOND;
/** The server ends a watch after this long. One that lasts much longer has died silently. */
const LIFETIME_SECONDS = 600;
const METADATA_ONLY = {
  accept: "application/json;as=PartialObjectMetadata;g=meta.k8s.io;v=v1,application/json",
};

export interface Watcher {
  path: string;
  labelSelector?: string;
  onChange(metadata: Metadata, isDeleted: boolean): void;
  /** Every object is announced again after this, but not those that were deleted meanwhile. */
  onConnect(): void;
  /** Called once for each run of failures. */
  onFailure(error: unknown): void;
}

/** Keeps a watch open until the signal. A change only says when to read afresh. */
export async function watchUntil(
  access: ClusterAccess,
  watcher: Watcher,
  signal: AbortSignal,
): Promise<void> {
  const { path, labelSelector = "" } = watcher;
  // Version 0 starts from whatever the API server has cached. With none, it may wait on etcd and give up.
  const query = {
    watch: "true",
    labelSelector,
    resourceVersion: "0",
    timeoutSeconds: String(LIFETIME_SECONDS),
  };
  const call = {
    method: "GET",
    path: `${path}?${new URLSearchParams(query)}`,
    headers: METADATA_ONLY,
    timeoutMs: (LIFETIME_SECONDS + 30) * SECOND,
    signal,
  };
  let isFailing = false;
  while (!signal.aborted) {
    try {
      const response = await callApi(access, call);
      isFailing = false;
      watcher.onConnect();
      await readEvents(response, watcher, signal).finally(() => response.destroy());
    } catch (error) {
      if (!isFailing && !signal.aborted) watcher.onFailure(error);
      isFailing = true;
    }
    await sleep(RECONNECT_MS, undefined, { signal }).catch(() => {});
  }
}

async function readEvents(
  input: NodeJS.ReadableStream,
  watcher: Watcher,
  signal: AbortSignal,
): Promise<void> {
  for await (const line of createInterface({ input })) {
    const { type, object } = JSON.parse(line) as {
      type: string;
      object: { metadata: Metadata; message?: string };
    };
    if (type === "ERROR") throw new Error(object.message);
    if (!signal.aborted) watcher.onChange(object.metadata, type === "DELETED");
  }
}
