import type { Logger } from "pino";
import { Refusal } from "../../core/refusal.ts";
import type { Clock } from "../../core/time/clock.ts";
import { SECOND } from "../../core/time/duration.ts";
import { createTask } from "../../core/time/task.ts";
import { hasTimedOut } from "../../core/time/timeout.ts";
import { type Job, nextJob, removeJob, updateJob } from "../../store/jobs.ts";
import type { Store } from "../../store/store.ts";
import { afterAttempt, JobFailure, type JobHandler, type JobOutcome } from "./outcome.ts";

const SWEEP_MS = 5 * SECOND;
const LEASE_MARGIN_MS = 2 * SECOND;

export interface WorkerParts {
  store: Store;
  clock: Clock;
  log: Logger;
  onAttempt(kind: string, outcome: JobOutcome["kind"]): void;
}

/** Runs the jobs of one kind. Each kind has its own worker, so a slow service delays no other. */
export function startWorker(
  handler: JobHandler,
  { store, clock, log, onAttempt }: WorkerParts,
): () => Promise<void> {
  const { kind } = handler;
  const running = new Set<Promise<void>>();
  const interruptible = new Set<AbortController>();
  let rateLimitedUntil = 0;
  let isStopping = false;

  const attempt = async (job: Job): Promise<void> => {
    const abortController = new AbortController();
    const timer = setTimeout(
      () => abortController.abort(new DOMException("The job timed out", "TimeoutError")),
      handler.timeoutMs,
    );
    if (handler.isBulk) interruptible.add(abortController);
    const returned = await handler.run(job, abortController.signal).catch((error: unknown): JobOutcome => {
      if (error instanceof JobFailure) return error.outcome;
      if (error instanceof Refusal) return { kind: "failed", error: error.message };
      log.error({ err: error, kind, job: job.id }, "a job threw");
      return { kind: "retry", error: "an internal error, which the log describes" };
    });
    clearTimeout(timer);
    // A wait uses up no attempt, so a timeout must count as a retry, or the job could run for ever.
    const outcome: JobOutcome =
      hasTimedOut(abortController.signal) && returned.kind === "wait"
        ? { kind: "retry", error: "it timed out" }
        : returned;
    interruptible.delete(abortController);
    const now = clock.now();
    if (outcome.kind !== "wait") {
      const retryAfterMs = outcome.kind === "retry" ? outcome.afterMs : undefined;
      rateLimitedUntil = Math.max(rateLimitedUntil, now + (retryAfterMs ?? handler.gapMs ?? 0));
      onAttempt(kind, outcome.kind);
    }
    if ("error" in outcome) log.warn({ kind, job: job.id, attempts: job.attempts }, outcome.error);
    if (handler.isBulk && outcome.kind === "done") await store.write((db) => removeJob(db, job));
    else
      await store.write((db) => updateJob(db, job, afterAttempt(job, outcome, handler, now, Math.random())));
  };

  /** For a job whose last attempt never ended, as when it takes the process down. */
  const giveUp = async (job: Job): Promise<void> => {
    const lastError = "its last attempt did not finish: the server stopped, or the job hung";
    await store.write((db) => updateJob(db, job, { running: false, state: "failed", lastError }));
    log.warn({ kind, job: job.id, attempts: job.attempts }, lastError);
    onAttempt(kind, "failed");
  };

  /** Starts what is due, and returns when to poll again. */
  const startDue = async (): Promise<number> => {
    while (running.size < handler.concurrency && !isStopping) {
      const now = clock.now();
      if (now < rateLimitedUntil) return rateLimitedUntil;
      const next = await store.read((db) => nextJob(db, kind));
      if (!next) return now + SWEEP_MS;
      // A job that was never tried is due, even if a replica whose clock is ahead dated it.
      const isUntried = next.dueAt === next.createdAt;
      if (next.dueAt > now && !isUntried) return Math.min(next.dueAt, now + SWEEP_MS);
      if (next.running && next.attempts >= handler.maxAttempts) {
        await giveUp(next);
        continue;
      }

      const lease = {
        running: true,
        attempts: next.attempts + 1,
        dueAt: now + handler.timeoutMs + LEASE_MARGIN_MS,
      };
      const job = await store.write((db) => updateJob(db, next, lease));
      if (!job) continue;
      const run: Promise<void> = attempt(job)
        .catch((error: unknown) =>
          log.error({ err: error, kind, job: job.id }, "could not record a job's outcome"),
        )
        .finally(() => {
          running.delete(run);
          task.wake();
        });
      running.add(run);
    }
    return Infinity;
  };

  const task = createTask(clock, startDue, (error) =>
    log.error({ err: error, kind }, "could not read the job queue"),
  );
  const unlisten = store.listen((signal) => {
    if (signal.topic === "jobs" && signal.kind === kind) task.wake();
  });
  task.wake();

  return async () => {
    isStopping = true;
    unlisten();
    await task.stop();
    for (const abortController of interruptible) abortController.abort();
    await Promise.all(running);
  };
}
