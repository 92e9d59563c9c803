import type { Handler, Outcome } from "../jobs/outcome.ts";
import type { Job } from "../jobs/queue.ts";
import type { Store } from "../store/store.ts";
import { findTicket } from "../store/tickets.ts";
import type { Clock } from "../time/clock.ts";
import { MINUTE, SECOND } from "../time/duration.ts";
import type { Alert } from "./alert.ts";
import { type ChatConfig, destinationFor } from "./config.ts";

/** How long an alert waits for its ticket's link before it goes without. */
const TICKET_WAIT_MS = 3 * SECOND;
const TICKET_POLL_MS = 100;

export interface AlertPayload {
  alert: Alert;
  /** A ticket is being filed in Linear. */
  awaitsTicket: boolean;
}

export function alertJobKind({ name }: ChatConfig): string {
  return `chat:${name}`;
}

export function alertHandler(config: ChatConfig, store: Store, clock: Clock): Handler {
  const destination = destinationFor(config);
  return {
    kind: alertJobKind(config),
    concurrency: 1,
    timeoutMs: 10 * SECOND,
    gapMs: destination.gapMs,
    // Later alerts of the same agent wait behind this one, so it is tried again soon, for about a day.
    maxBackoffMs: MINUTE,
    maxAttempts: 1500,
    async run(job: Job, signal: AbortSignal): Promise<Outcome> {
      const { alert, awaitsTicket } = job.payload as AlertPayload;
      const details = [...alert.details];
      const links = [...alert.links];
      if (awaitsTicket) {
        const ticket = await store.read((db) => findTicket(db, alert.rolloutId));
        if (!ticket?.url && clock.now() < job.createdAt + TICKET_WAIT_MS)
          return { kind: "wait", ms: TICKET_POLL_MS };
        if (ticket?.url) links.unshift({ label: `Ticket ${ticket.identifier}`, url: ticket.url });
        else details.push("The ticket has not reached Linear yet. The rollout shows it, and why.");
      }
      return destination.send({ ...alert, details, links }, signal);
    },
  };
}
