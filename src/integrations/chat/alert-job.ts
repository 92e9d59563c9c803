import { z } from "zod";
import { type Alert, alertSchema } from "../../core/report/alert/alert.ts";
import type { Clock } from "../../core/time/clock.ts";
import { MINUTE, SECOND } from "../../core/time/duration.ts";
import { defineJob, type JobType } from "../../engine/jobs/define-job.ts";
import type { JobHandler, JobOutcome } from "../../engine/jobs/outcome.ts";
import { findTrafficWarning } from "../../store/agents.ts";
import type { Job } from "../../store/jobs.ts";
import { getRollout } from "../../store/rollouts.ts";
import type { Db } from "../../store/schema.ts";
import type { Store, Transaction } from "../../store/store.ts";
import { storedValue } from "../../store/stored-values.ts";
import { findTicketOfRollout } from "../../store/tickets.ts";
import { type ChatConfig, destinationFor, wants } from "./config.ts";

/** How long a rollback's alert waits for its ticket's link, and for the canary's traffic to be gone. */
const WAIT_MS = 3 * SECOND;
const POLL_MS = 100;

const NO_TICKET_YET = "The ticket has not reached Linear yet. The rollout shows it, and why.";

const alertPayload = z.object({
  alert: alertSchema,
  /** A ticket is being filed. */
  awaitsTicket: z.boolean(),
});

type AlertPayload = z.output<typeof alertPayload>;

/** Each destination has a kind of its own, so a slow one delays no other. */
function alertJob({ name }: ChatConfig): JobType<AlertPayload> {
  return defineJob(`chat:${name}`, alertPayload);
}

/** Adds a job for each destination that wants the alert. */
export async function enqueueAlert(
  transaction: Transaction,
  chat: ChatConfig[],
  key: string,
  payload: AlertPayload,
): Promise<void> {
  const { agent, rolloutId, at } = payload.alert;
  for (const destination of chat.filter((one) => wants(one, payload.alert))) {
    await alertJob(destination).enqueue(
      transaction,
      { key, lane: agent, agent, rolloutId, payload },
      Date.parse(at),
    );
  }
}

/** The alert with what has become known since it was made, and whether more may come. */
async function withLatestFacts(
  db: Db,
  { alert, awaitsTicket }: AlertPayload,
): Promise<{ alert: Alert; isFinal: boolean }> {
  if (alert.event !== "rolled-back" || !alert.rolloutId) return { alert, isFinal: true };
  const warning = await findTrafficWarning(db, await getRollout(db, alert.rolloutId));
  const ticket = awaitsTicket ? await findTicketOfRollout(db, alert.rolloutId) : null;
  const lacksTicket = awaitsTicket && !ticket?.link;
  const details = [...alert.details];
  if (warning) details.unshift(warning);
  if (lacksTicket) details.push(NO_TICKET_YET);
  const links = [...alert.links];
  if (ticket?.link) links.unshift({ label: `Ticket ${ticket.link.identifier}`, url: ticket.link.url });
  return { alert: { ...alert, details, links }, isFinal: !warning && !lacksTicket };
}

export function alertHandler(config: ChatConfig, store: Store, clock: Clock): JobHandler {
  const destination = destinationFor(config);
  let goneOutcome: JobOutcome | null = null;
  return alertJob(config).handler({
    describe: ({ payload }) => payload.alert.headline,
    concurrency: 1,
    timeoutMs: 15 * SECOND,
    gapMs: destination.gapMs,
    // Later alerts of the same agent wait behind this one, so it is tried again soon, for about a day.
    maxBackoffMs: MINUTE,
    maxAttempts: 1500,
    async run(job: Job<AlertPayload>, signal: AbortSignal): Promise<JobOutcome> {
      // A job that starts over with an error on record was sent again by a person, who may have mended the URL.
      const isSentAgain = job.attempts === 1 && job.lastError !== null;
      if (goneOutcome && !isSentAgain) return goneOutcome;
      const { alert, isFinal } = await store.read((db) => withLatestFacts(db, job.payload));
      // The replica that dated the job may have another time.
      const age = Math.abs(clock.now() - job.createdAt);
      if (!isFinal && age < WAIT_MS) return { kind: "wait", ms: POLL_MS };

      const { rolloutId } = alert;
      const threadId = storedValue<string>("thread", config.name, rolloutId ?? "");
      const thread = {
        get: () => store.read(threadId.get),
        async set(id: string): Promise<void> {
          if (rolloutId) await store.write((db) => threadId.set(db, id, rolloutId));
        },
      };
      const outcome = await destination.send(alert, {
        id: `msg_${job.id}_${job.createdAt}`,
        now: clock.now(),
        signal,
        thread,
      });
      const isGone = outcome.kind === "failed" && outcome.status && outcome.status === destination.goneStatus;
      goneOutcome = isGone
        ? { ...outcome, error: `${outcome.error} to an earlier alert, so this one was not sent` }
        : null;
      return outcome;
    },
  });
}
