import type { Handler, Outcome } from "../jobs/outcome.ts";
import type { Job } from "../jobs/queue.ts";
import { findTrafficWarning } from "../store/agents.ts";
import { getRollout } from "../store/rollouts.ts";
import type { Store } from "../store/store.ts";
import { findTicket } from "../store/tickets.ts";
import type { Clock } from "../time/clock.ts";
import { MINUTE, SECOND } from "../time/duration.ts";
import type { Alert } from "./alert.ts";
import { type ChatConfig, destinationFor } from "./config.ts";

/** How long an alert waits for its ticket's link, and for the canary's traffic to be gone. */
const WAIT_MS = 3 * SECOND;
const POLL_MS = 100;

const NO_TICKET_YET = "The ticket has not reached Linear yet. The rollout shows it, and why.";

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
      const [ticket, warning] = await store.read(
        async (db) =>
          [
            await findTicket(db, alert.rolloutId),
            alert.event === "rolled-back"
              ? await findTrafficWarning(db, await getRollout(db, alert.rolloutId))
              : null,
          ] as const,
      );
      const lacksTicket = awaitsTicket && !ticket?.url;
      if ((lacksTicket || warning) && clock.now() < job.createdAt + WAIT_MS)
        return { kind: "wait", ms: POLL_MS };

      const details = [
        ...(warning ? [warning] : []),
        ...alert.details,
        ...(lacksTicket ? [NO_TICKET_YET] : []),
      ];
      const links = [
        ...(awaitsTicket && ticket?.url ? [{ label: `Ticket ${ticket.identifier}`, url: ticket.url }] : []),
        ...alert.links,
      ];
      return destination.send({ ...alert, details, links }, signal);
    },
  };
}
