import type { Handler, Outcome } from "../jobs/outcome.ts";
import type { Job } from "../jobs/queue.ts";
import { findTrafficWarning } from "../store/agents.ts";
import { getRollout } from "../store/rollouts.ts";
import type { Store } from "../store/store.ts";
import { findTicket, markFiled } from "../store/tickets.ts";
import { withWarning } from "../ticket/render.ts";
import { TICKET_JOB } from "../ticket/ticket.ts";
import type { Clock } from "../time/clock.ts";
import { SECOND } from "../time/duration.ts";
import { connectLinear, LINEAR_PACE } from "./api.ts";
import type { LinearConfig } from "./config.ts";
import { fileIssue } from "./issues.ts";

/** How long a ticket waits to learn that the canary's traffic is gone, before it says otherwise. */
const ROUTE_WAIT_MS = 2 * SECOND;
const ROUTE_POLL_MS = 100;

/** Files the stored ticket of the rollout that is the job's key. */
export function ticketHandler(config: LinearConfig, store: Store, clock: Clock): Handler {
  return {
    kind: TICKET_JOB,
    ...LINEAR_PACE,
    async run({ key: rolloutId, createdAt }: Job, signal: AbortSignal): Promise<Outcome> {
      const ticket = await store.read((db) => findTicket(db, rolloutId));
      if (!ticket || ticket.url) return { kind: "done" };
      const warning = await store.read(async (db) => findTrafficWarning(db, await getRollout(db, rolloutId)));
      if (warning && clock.now() < createdAt + ROUTE_WAIT_MS) return { kind: "wait", ms: ROUTE_POLL_MS };
      const issue = { ...ticket, body: withWarning(ticket.body, warning) };
      const { identifier, url } = await fileIssue(
        connectLinear(config, signal, clock.now),
        config.team,
        issue,
      );
      await store.read((db) => markFiled(db, rolloutId, { identifier, url }));
      return { kind: "done" };
    },
  };
}
