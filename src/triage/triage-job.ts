import type { Logger } from "pino";
import type { Handler, Outcome } from "../jobs/outcome.ts";
import { enqueue, type Job } from "../jobs/queue.ts";
import type { Store } from "../store/store.ts";
import { createAlarm } from "../time/alarm.ts";
import type { Clock } from "../time/clock.ts";
import { MINUTE } from "../time/duration.ts";
import type { TriageConfig } from "./config.ts";
import type { TriageParts, TriageSettings } from "./run.ts";
import { findReport, TRIAGE_JOB, triageJob } from "./runs.ts";
import { cycleAt } from "./schedule.ts";

export function triageHandler(settings: TriageSettings, parts: TriageParts): Handler {
  return {
    kind: TRIAGE_JOB,
    concurrency: 1,
    timeoutMs: 30 * MINUTE,
    maxBackoffMs: 10 * MINUTE,
    maxAttempts: 20,
    isBulk: true,
    async run({ key: id, payload }: Job, signal: AbortSignal): Promise<Outcome> {
      if (await parts.store.read((db) => findReport(db, id))) return { kind: "done" };
      // A run can outwait a restart that switched triage off.
      const dryRun = (payload as { dryRun: boolean }).dryRun || !settings.triage.enabled;
      // It brings Linear's SDK with it, which is large.
      const { runTriage } = await import("./run.ts");
      try {
        return (await runTriage(settings, parts, { id, dryRun, signal }))
          ? { kind: "done" }
          : { kind: "wait", ms: 0 };
      } catch (error) {
        if (signal.reason?.name === "AbortError") return { kind: "wait", ms: 0 };
        throw error;
      }
    },
  };
}

/** Asks for each cycle's run, at its time or as soon after it as a server is up. Returns the way to stop. */
export function scheduleTriage(
  config: TriageConfig,
  { store, clock, log }: { store: Store; clock: Clock; log: Logger },
): () => Promise<void> {
  const ask = async (): Promise<number> => {
    const now = clock.now();
    const { date, endsAt } = cycleAt(config, now);
    await store.write([], async (transaction) => {
      if (!(await findReport(transaction.db, date))) await enqueue(transaction, triageJob(date, false), now);
    });
    return endsAt;
  };
  const alarm = createAlarm(clock, ask, (error) => log.error({ err: error }, "could not schedule triage"));
  alarm.ring();
  return alarm.stop;
}
