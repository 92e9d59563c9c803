import { z } from "zod";
import type { TicketMove, TicketStatus } from "../../core/report/ticket/ticket.ts";
import { defineJob, type JobType } from "../../engine/jobs/define-job.ts";
import type { JobHandler, JobOutcome } from "../../engine/jobs/outcome.ts";
import type { Job } from "../../store/jobs.ts";
import { storedValue } from "../../store/stored-values.ts";
import type { ServerParts } from "../server-parts.ts";
import { connectLinear, LINEAR_PACE, type LinearRequest } from "./api.ts";
import { addComment } from "./comments.ts";
import type { LinearConfig } from "./config.ts";
import { fileLog } from "./issues.ts";
import { moveIssue, readTicketStatuses, unarchiveIssue, type Workflow } from "./workflow.ts";

const ticketUpdate = z.discriminatedUnion("kind", [
  z.object({
    kind: z.literal("comment"),
    ticketId: z.string(),
    body: z.string(),
    move: z.enum(["close", "reopen"]).nullable(),
  }),
  z.object({ kind: z.literal("digest"), ticketId: z.string(), body: z.string(), month: z.string() }),
]);

export type TicketUpdate = z.output<typeof ticketUpdate>;

/** Its key is the UUID of its comment, and its lane the finding's id. */
export const ticketUpdateJob: JobType<TicketUpdate> = defineJob("linear-triage", ticketUpdate);

/** The state from which each move is made. A ticket found in another has been moved by a person since the run. */
const MOVES_FROM: Record<TicketMove, TicketStatus["state"]> = { close: "in-review", reopen: "closed" };

const filedDigestTicket = storedValue<string>("digest-ticket");

export function updateHandler(config: LinearConfig & Workflow, { store, clock }: ServerParts): JobHandler {
  const ensureDigestTicket = async (request: LinearRequest, id: string, month: string): Promise<void> => {
    if ((await store.read(filedDigestTicket.get)) === id) return;
    const issue = {
      id,
      title: `Scoregate digests, ${month}`,
      body: "Each night's digest is a comment below.",
    };
    await fileLog(request, config.team, issue);
    await store.write((db) => filedDigestTicket.set(db, id));
  };

  return ticketUpdateJob.handler({
    describe: ({ payload }) => describeUpdate(payload),
    ...LINEAR_PACE,
    async run(
      { key: commentId, payload: update }: Job<TicketUpdate>,
      signal: AbortSignal,
    ): Promise<JobOutcome> {
      const { ticketId, body } = update;
      const request = connectLinear(config, signal, clock.now);
      if (update.kind === "digest") await ensureDigestTicket(request, ticketId, update.month);

      const move = update.kind === "comment" ? update.move : null;
      const [status] = (await readTicketStatuses(request, config, [ticketId])) as [TicketStatus];
      if (status.state === "left-alone" || (move && status.state !== MOVES_FROM[move]))
        return { kind: "done" };
      // An archived issue takes no comment.
      if (status.isArchived) await unarchiveIssue(request, ticketId);
      // The move comes last, so that an attempt that is cut short is finished by the next.
      await addComment(request, { id: commentId, issueId: ticketId, body });
      if (move) await moveIssue(request, config.team, ticketId, move);
      return { kind: "done" };
    },
  });
}

function describeUpdate(update: TicketUpdate): string {
  if (update.kind === "digest") return "The nightly digest";
  if (!update.move) return "A comment on a finding's ticket";
  return `${update.move === "close" ? "Closing" : "Reopening"} a finding's ticket`;
}
