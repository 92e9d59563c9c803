import { randomUUID } from "node:crypto";
import { z } from "zod";
import { renderAttemptComment } from "../../core/fix/render-comment.ts";
import { defineJob } from "../../engine/jobs/define-job.ts";
import type { JobHandler, JobOutcome } from "../../engine/jobs/outcome.ts";
import { pageUrlOf } from "../../engine/ticket-records.ts";
import { attemptsOfTicket } from "../../store/attempts.ts";
import { findJobByKey, type Job } from "../../store/jobs.ts";
import type { Transaction } from "../../store/store.ts";
import { findTicketOrigin } from "../../store/ticket-origins.ts";
import { findTicket } from "../../store/tickets.ts";
import type { AttemptChange } from "../listener.ts";
import type { ServerParts } from "../server-parts.ts";
import { connectLinear, LINEAR_PACE } from "./api.ts";
import { saveComment } from "./comments.ts";
import type { LinearConfig } from "./config.ts";
import { ticketJob } from "./ticket-job.ts";
import { moveToReview, readTicketStatuses, type Workflow } from "./workflow.ts";

const attemptReport = z.object({ commentId: z.string(), movesToReview: z.boolean() });

/** Its lane is the ticket's id. The comment is worded when it is sent, so it is never out of date. */
const attemptJob = defineJob("linear-autofix", attemptReport);

export function enqueueAttemptReport(
  transaction: Transaction,
  { attempt, before, at }: AttemptChange,
): Promise<void> {
  const { agent, ticketId, commentId, state } = attempt;
  const payload = { commentId, movesToReview: state === "merged" && before.state !== "merged" };
  return attemptJob.enqueue(
    transaction,
    { key: randomUUID(), lane: ticketId, agent, rolloutId: null, payload },
    at,
  );
}

export function attemptHandler(config: LinearConfig & Workflow, parts: ServerParts): JobHandler {
  const { store, clock } = parts;
  return attemptJob.handler({
    describe: ({ payload }) =>
      payload.movesToReview ? "Moving a fixed ticket to review" : "Autofix's comment on a ticket",
    ...LINEAR_PACE,
    async run(
      { lane: ticketId, payload }: Job<z.output<typeof attemptReport>>,
      signal: AbortSignal,
    ): Promise<JobOutcome> {
      const { ticket, origin, attempts, filing } = await store.read(async (db) => ({
        ticket: await findTicket(db, ticketId),
        origin: await findTicketOrigin(db, ticketId),
        attempts: await attemptsOfTicket(db, ticketId),
        filing: await findJobByKey(db, ticketJob.kind, ticketId),
      }));
      const attempt = attempts.findLast(
        ({ commentId, state }) => commentId === payload.commentId && state !== "investigating",
      );
      if (!attempt || !origin) return { kind: "done" };
      // A ticket from before Linear was configured is never filed.
      if (!ticket?.link)
        return filing ? { kind: "retry", error: "its ticket has not been filed yet" } : { kind: "done" };

      const request = connectLinear(config, signal, clock.now);
      const [status] = await readTicketStatuses(request, config, [ticketId]);
      if (!status || status.state === "left-alone" || status.isArchived) return { kind: "done" };
      const body = renderAttemptComment(attempt, pageUrlOf(origin, parts.publicUrl()));
      await saveComment(request, { id: attempt.commentId, issueId: ticketId, body });
      const shouldMove = payload.movesToReview && attempt.state === "merged" && status.state === "open";
      if (shouldMove) await moveToReview(request, config, ticketId);
      return { kind: "done" };
    },
  });
}
