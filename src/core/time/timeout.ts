/**
 * Runs work with a signal that is aborted by `stop`, or with a TimeoutError after `ms`. AbortSignal.timeout will
 * not do: on Node 20, one that only AbortSignal.any refers to is garbage-collected, and then never fires.
 */
export async function withTimeout<Result>(
  ms: number,
  stop: AbortSignal | undefined,
  work: (signal: AbortSignal) => Promise<Result>,
): Promise<Result> {
  const timeout = new AbortController();
  const timer = setTimeout(() => timeout.abort(new DOMException("It timed out.", "TimeoutError")), ms);
  try {
    return await work(stop ? AbortSignal.any([stop, timeout.signal]) : timeout.signal);
  } finally {
    clearTimeout(timer);
  }
}

export function hasTimedOut({ reason }: AbortSignal): boolean {
  return reason?.name === "TimeoutError";
}
