import { setImmediate } from "node:timers/promises";

const SLICE_MS = 20;

/** Visits each item, pausing now and then. Masking a batch full of errors must not hold up a rollback or a probe. */
export async function inSlices<Item>(
  items: Iterable<Item>,
  visit: (item: Item, index: number) => void,
): Promise<void> {
  let pausedAt = performance.now();
  let index = 0;
  for (const item of items) {
    visit(item, index++);
    if (performance.now() - pausedAt < SLICE_MS) continue;
    await setImmediate();
    pausedAt = performance.now();
  }
}
