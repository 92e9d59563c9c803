import { setTimeout as sleep } from "node:timers/promises";
import { type KubeConfig, Watch } from "@kubernetes/client-node";
import { SECOND } from "../time/duration.ts";
import type { Metadata } from "./kinds.ts";

const RECONNECT_MS = SECOND;
/** The server ends a watch after this long, which also catches one that has died silently. */
const LIFETIME_SECONDS = 600;

export interface Watcher {
  path: string;
  labelSelector?: string;
  onChange(metadata: Metadata): void;
  /** Every object is announced again after this, but not those that were deleted meanwhile. */
  onConnect(): void;
  /** Called once for each run of failures. */
  onFailure(error: unknown): void;
}

/** Keeps a watch open until the signal. Nothing is cached: a change only says when to read afresh. */
export async function watchUntil(config: KubeConfig, watcher: Watcher, signal: AbortSignal): Promise<void> {
  const { path, labelSelector } = watcher;
  let failing = false;
  while (!signal.aborted) {
    let hangUp = (): void => {};
    const error = await new Promise<unknown>((resolve) => {
      let ended = false;
      const end = (cause: unknown): void => {
        ended = true;
        resolve(cause);
      };
      const hear = (type: string, { metadata }: { metadata: Metadata }): void => {
        if (type !== "ERROR" && !signal.aborted) watcher.onChange(metadata);
      };
      const opened = (connection: AbortController): void => {
        if (ended) return;
        hangUp = () => connection.abort();
        if (signal.aborted) hangUp();
        signal.addEventListener("abort", hangUp);
        setTimeout(hangUp, (LIFETIME_SECONDS + 30) * SECOND).unref();
        failing = false;
        watcher.onConnect();
      };
      new Watch(config)
        .watch(path, { labelSelector, timeoutSeconds: LIFETIME_SECONDS }, hear, end)
        .then(opened, end);
    });
    signal.removeEventListener("abort", hangUp);
    if (error && !failing && !signal.aborted) watcher.onFailure(error);
    failing = Boolean(error);
    await sleep(RECONNECT_MS, undefined, { signal }).catch(() => {});
  }
}
