import { z } from "zod";
import { withWarning } from "../../core/report/ticket/ticket.ts";
import { SECOND } from "../../core/time/duration.ts";
import { defineJob, type JobType } from "../../engine/jobs/define-job.ts";
import type { JobHandler, JobOutcome } from "../../engine/jobs/outcome.ts";
import { finishRollbackTicket } from "../../engine/tickets.ts";
import { findTrafficWarning } from "../../store/agents.ts";
import type { Job } from "../../store/jobs.ts";
import { getRollout } from "../../store/rollouts.ts";
import { findTicket, saveTicketLink } from "../../store/tickets.ts";
import type { ServerParts } from "../server-parts.ts";
import { connectLinear, LINEAR_PACE } from "./api.ts";
import type { LinearConfig } from "./config.ts";
import { fileIssue } from "./issues.ts";

/** How long a ticket waits to learn that the canary's traffic is gone, before it says otherwise. */
const ROUTE_WAIT_MS = 2 * SECOND;
const ROUTE_POLL_MS = 100;

/** Its key is the id of the ticket to file. */
export const ticketJob: JobType<null> = defineJob("linear", z.null());

export function ticketHandler(config: LinearConfig, parts: ServerParts): JobHandler {
  const { store, clock } = parts;
  return ticketJob.handler({
    describe: ({ rolloutId }) => `The ticket of a ${rolloutId ? "rollback" : "finding"}`,
    ...LINEAR_PACE,
    async run({ key: id, createdAt }: Job<null>, signal: AbortSignal): Promise<JobOutcome> {
      const ticket = await store.read((db) => findTicket(db, id));
      if (!ticket || ticket.link) return { kind: "done" };
      const { rolloutId } = ticket;
      const text = rolloutId ? await finishRollbackTicket(store, rolloutId, parts) : ticket.text;
      if (!text) return { kind: "done" };

      const warning = rolloutId
        ? await store.read(async (db) => findTrafficWarning(db, await getRollout(db, rolloutId)))
        : null;
      if (warning && clock.now() < createdAt + ROUTE_WAIT_MS) return { kind: "wait", ms: ROUTE_POLL_MS };
      const issue = { id, title: text.title, body: withWarning(text.body, warning) };
      const link = await fileIssue(connectLinear(config, signal, clock.now), config.team, issue);
      await store.write((db) => saveTicketLink(db, id, link));
      return { kind: "done" };
    },
  });
}
