import type { Logger } from "pino";
import { expireTranscripts } from "../judge/transcripts.ts";
import type { Store } from "../store/store.ts";
import { createAlarm } from "../time/alarm.ts";
import type { Clock } from "../time/clock.ts";
import { MINUTE } from "../time/duration.ts";

/** Between batches, so that intake and the gate get their turns. */
const PAUSE_MS = 20;

/** Deletes what has expired, a little at a time. Returns the way to stop. */
export function startHousekeeping({
  store,
  clock,
  log,
}: {
  store: Store;
  clock: Clock;
  log: Logger;
}): () => Promise<void> {
  const alarm = createAlarm(
    clock,
    async () =>
      clock.now() + ((await store.read((db) => expireTranscripts(db, clock.now()))) ? PAUSE_MS : MINUTE),
    (error) => log.error({ err: error }, "could not delete expired data"),
  );
  alarm.ring();
  return alarm.stop;
}
