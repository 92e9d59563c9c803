import type { Split } from "../split/split.ts";
import { backoff, call, type Endpoint, Refused } from "./call.ts";

const WAIT_SECONDS = 25;
const POLL_TIMEOUT_MS = (WAIT_SECONDS + 5) * 1000;

/** A canary that the server cannot roll back is not served for longer than this. */
const STALE_MS = 5 * 60 * 1000;

export interface Follower<Config> {
  current(): Split<Config> | null;
  /** Resolves once the split is known to be recent, or with false when the server refuses to give one. */
  fresh(): Promise<boolean>;
  stop(): void;
}

/** Keeps an agent's split current by holding a request open, which the server answers when the split changes. */
export function follow<Config>(endpoint: Endpoint, onError: (error: unknown) => void): Follower<Config> {
  let split: Split<Config> | null = null;
  let confirmedAt = 0;
  let failures = 0;
  let stopped = false;
  let polling = new AbortController();
  let retry: ReturnType<typeof setTimeout> | undefined;
  let answer: { promise: Promise<boolean>; resolve(ok: boolean): void } | null = null;

  const isRecent = (): boolean => failures === 0 && Date.now() - confirmedAt < POLL_TIMEOUT_MS;
  const settle = (ok: boolean): void => {
    answer?.resolve(ok);
    answer = null;
  };

  const poll = async (): Promise<void> => {
    clearTimeout(retry);
    polling.abort();
    polling = new AbortController();
    const { signal } = polling;
    try {
      while (!signal.aborted) {
        const query = split && isRecent() ? `?revision=${split.revision}&wait=${WAIT_SECONDS}` : "";
        const next = await call<Split<Config>>(endpoint, `/split${query}`, {
          timeoutMs: POLL_TIMEOUT_MS,
          signal,
        });
        if (typeof next?.baseline?.id !== "string" || !next.sampling)
          throw new Error("the answer is not a split");
        [split, confirmedAt, failures] = [next, Date.now(), 0];
        settle(true);
      }
    } catch (error) {
      if (signal.aborted) return;
      onError(error);
      if (error instanceof Refused && error.status < 500) settle(false);
      retry = setTimeout(poll, backoff(++failures));
    }
  };
  void poll();

  return {
    current: () =>
      split && Date.now() - confirmedAt > STALE_MS ? { ...split, canary: null, weight: 0 } : split,
    fresh(): Promise<boolean> {
      if (stopped || isRecent()) return Promise.resolve(!stopped);
      if (!answer) {
        let resolve: (ok: boolean) => void = () => {};
        const promise = new Promise<boolean>((done) => {
          resolve = done;
        });
        answer = { promise, resolve };
        // A function that was frozen between calls holds a request that will never be answered.
        if (split || failures > 0) void poll();
      }
      return answer.promise;
    },
    stop(): void {
      stopped = true;
      clearTimeout(retry);
      polling.abort();
      settle(false);
    },
  };
}
