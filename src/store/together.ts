import { setImmediate } from "node:timers/promises";

/** Makes look-ups that are asked for together, or while an earlier read is under way, share one read. */
export function readTogether<Value>(
  read: (keys: string[]) => Promise<Map<string, Value>>,
): (key: string) => Promise<Value | undefined> {
  let next: { keys: string[]; values: Promise<Map<string, Value>> } | null = null;
  let last: Promise<unknown> = Promise.resolve();
  return async (key) => {
    if (!next) {
      const keys: string[] = [];
      const values = last.then(async () => {
        await setImmediate();
        next = null;
        return read(keys);
      });
      next = { keys, values };
      last = values.catch(() => {});
    }
    next.keys.push(key);
    return (await next.values).get(key);
  };
}
