import { type Split, withoutCanary } from "../core/decide/split/split.ts";
import { type AgentEndpoint, backoff, call, Refused } from "./call.ts";
import { startStopwatch } from "./stopwatch.ts";

const WAIT_SECONDS = 25;
const POLL_TIMEOUT_MS = (WAIT_SECONDS + 5) * 1000;

/** A proxy may answer at once instead of holding the request. Polls that bring no change are this far apart. */
const MIN_POLL_GAP_MS = 1000;

/** A canary that the server cannot roll back is not served for longer than this. */
const STALE_MS = 5 * 60 * 1000;

export interface SplitPoller<Config> {
  current(): Split<Config> | null;
  /** Resolves once the split is known to be recent, or with false when the server refuses to give one. */
  fresh(): Promise<boolean>;
  stop(): void;
}

/** The one promise that all callers of `fresh` wait on. */
interface Waiting {
  promise: Promise<boolean>;
  resolve(isFresh: boolean): void;
}

function startWaiting(): Waiting {
  let resolve: Waiting["resolve"] = () => {};
  const promise = new Promise<boolean>((done) => {
    resolve = done;
  });
  return { promise, resolve };
}

/** With `known`, the server holds the request until the split is another. */
async function fetchSplit<Config>(
  endpoint: AgentEndpoint,
  known: Split<Config> | null,
  signal: AbortSignal,
): Promise<Split<Config>> {
  const query = known ? `&revision=${known.revision}&wait=${WAIT_SECONDS}` : "";
  const split = await call<Split<Config>>(endpoint, `/split?knows=audience${query}`, {
    timeoutMs: POLL_TIMEOUT_MS,
    signal,
  });
  if (typeof split?.baseline?.id !== "string" || !split.sampling)
    throw new Error("the answer is not a split");
  return split;
}

/** Keeps an agent's split current by holding a request open, which the server answers when the split changes. */
export function pollSplit<Config>(
  endpoint: AgentEndpoint,
  onError: (error: unknown) => void,
): SplitPoller<Config> {
  let split: Split<Config> | null = null;
  let sinceConfirmed = (): number => Infinity;
  let highestRevision = -1;
  let failures = 0;
  let stopped = false;
  let polling = new AbortController();
  let nextPoll: ReturnType<typeof setTimeout> | undefined;
  let waiting: Waiting | null = null;

  const isRecent = (): boolean => failures === 0 && sinceConfirmed() < POLL_TIMEOUT_MS;
  const endWaiting = (isFresh: boolean): void => {
    waiting?.resolve(isFresh);
    waiting = null;
  };
  const cancelPoll = (): void => {
    clearTimeout(nextPoll);
    polling.abort();
  };

  const onSplit = (next: Split<Config>, tookMs: number): void => {
    split = next;
    sinceConfirmed = startStopwatch();
    failures = 0;
    endWaiting(true);
    if (next.revision > highestRevision) {
      highestRevision = next.revision;
      void poll();
    } else {
      nextPoll = setTimeout(poll, Math.max(0, MIN_POLL_GAP_MS - tookMs));
    }
  };
  const onFailure = (error: unknown): void => {
    onError(error);
    if (error instanceof Refused && error.status < 500) endWaiting(false);
    failures++;
    nextPoll = setTimeout(poll, backoff(failures));
  };

  /** Takes the place of any poll that is under way or planned. */
  const poll = async (): Promise<void> => {
    cancelPoll();
    polling = new AbortController();
    const { signal } = polling;
    const startedAt = performance.now();
    try {
      const next = await fetchSplit(endpoint, isRecent() ? split : null, signal);
      if (!signal.aborted) onSplit(next, performance.now() - startedAt);
    } catch (error) {
      if (!signal.aborted) onFailure(error);
    }
  };
  void poll();

  return {
    current(): Split<Config> | null {
      if (split && sinceConfirmed() > STALE_MS) return withoutCanary(split);
      return split;
    },
    fresh(): Promise<boolean> {
      if (stopped) return Promise.resolve(false);
      if (isRecent()) return Promise.resolve(true);
      if (waiting) return waiting.promise;
      waiting = startWaiting();
      // A function that was frozen between calls holds a request that will never be answered.
      const isFirstPoll = !split && failures === 0;
      if (!isFirstPoll) void poll();
      return waiting.promise;
    },
    stop(): void {
      stopped = true;
      cancelPoll();
      endWaiting(false);
    },
  };
}
