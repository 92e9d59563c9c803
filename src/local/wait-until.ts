import { setTimeout as sleep } from "node:timers/promises";

const FIRST_PAUSE_MS = 10;
const LONGEST_PAUSE_MS = 200;

/** Reads a value until it is wanted or the time is up, and returns the last one. */
export async function waitUntil<Value>(
  read: () => Value | Promise<Value>,
  isWanted: (value: Value) => boolean,
  { timeoutMs, signal }: { timeoutMs: number; signal?: AbortSignal },
): Promise<Value> {
  const startedAt = performance.now();
  for (;;) {
    const value = await read();
    const elapsed = performance.now() - startedAt;
    if (isWanted(value) || elapsed >= timeoutMs) return value;
    await sleep(Math.min(LONGEST_PAUSE_MS, FIRST_PAUSE_MS + elapsed / 20), undefined, { signal });
  }
}
