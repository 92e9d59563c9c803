import type { Logger } from "pino";
import { MINUTE } from "../core/time/duration.ts";
import { createTask } from "../core/time/task.ts";
import { deleteExpired, type Sweep } from "../store/retention.ts";
import type { WritableDb } from "../store/schema.ts";
import { type EraseParts, finishErasures } from "./finish-erasures.ts";

/** Between batches, so that intake and the gate are not starved. */
const PAUSE_MS = 10;
const SWEEP_MS = 10 * MINUTE;

/** Deletes what has expired, a little at a time. Returns the way to stop. */
export function startRetention(
  retentionMs: number,
  parts: EraseParts & { log: Logger },
): () => Promise<void> {
  const { store, clock, log, publicUrl, shareErrorText } = parts;
  let sweep: Sweep | null = null;
  let beganAt = 0;
  const step = async (db: WritableDb): Promise<number> => {
    if (!sweep) {
      beganAt = clock.now();
      // A disk that is too full for this is all the more in need of the sweep.
      await finishErasures(parts).catch((error: unknown) =>
        log.error({ err: error }, "could not finish an erasure"),
      );
    }
    const current =
      sweep ?? deleteExpired(db, beganAt, beganAt - retentionMs, { publicUrl: publicUrl(), shareErrorText });
    // If this batch throws, the next run starts a new sweep.
    sweep = null;
    if ((await current.next()).done) return beganAt + SWEEP_MS;
    sweep = current;
    return clock.now() + PAUSE_MS;
  };
  const task = createTask(
    clock,
    () => store.write(step),
    (error) => log.error({ err: error }, "could not delete expired data"),
  );
  task.wake();
  return task.stop;
}
