import type { Tracked } from "../../core/report/findings/finding.ts";
import type { TicketStatus } from "../../core/report/ticket/ticket.ts";
import type { Clock } from "../../core/time/clock.ts";
import { SECOND } from "../../core/time/duration.ts";
import { JobFailure } from "../../engine/jobs/outcome.ts";
import { lastJobsDismissed, unfinishedJobs } from "../../store/jobs.ts";
import type { Store } from "../../store/store.ts";
import { connectLinear, type LinearRequest } from "./api.ts";
import type { LinearConfig } from "./config.ts";
import { findTeam } from "./issues.ts";
import { ticketJob } from "./ticket-job.ts";
import { type TicketUpdate, ticketUpdateJob } from "./update-job.ts";
import { readTicketStatuses, type Workflow } from "./workflow.ts";

const TIMEOUT_MS = 30 * SECOND;

/** Whoever dismisses a ticket, or a move of it, has taken it out of triage's hands, as if they had cancelled it. */
const DISMISSED: TicketStatus = { state: "left-alone", why: "dismissed a delivery of" };

/** By finding, the status of each ticket that can be followed now. */
export type ReadStatuses = (findings: Tracked[]) => Promise<Map<string, TicketStatus>>;

/** For one run. After a failure, which is reported to `onProblem`, Linear is not asked again. */
export async function ticketStatusReader(
  linear: LinearConfig & Workflow,
  { store, clock }: { store: Store; clock: Clock },
  onProblem: (problem: string) => void,
): Promise<ReadStatuses> {
  let hasFailed = false;
  const callLinear = async <Answer>(
    call: (request: LinearRequest) => Promise<Answer>,
  ): Promise<Answer | null> => {
    if (hasFailed) return null;
    try {
      return await call(connectLinear(linear, AbortSignal.timeout(TIMEOUT_MS), clock.now));
    } catch (error) {
      if (!(error instanceof JobFailure)) throw error;
      hasFailed = true;
      onProblem(`${error.message}. Open tickets were not followed, and new ones wait in the queue.`);
      return null;
    }
  };
  await callLinear((request) => findTeam(request, linear.team));

  const dismissedFilings = await store.read((db) => lastJobsDismissed(db, ticketJob.kind));
  const dismissedUpdates = await store.read((db) => lastJobsDismissed(db, ticketUpdateJob.kind));
  const lacksDismissedMove = (findingId: string, { state }: TicketStatus): boolean => {
    const update = dismissedUpdates.find(({ lane }) => lane === findingId)?.payload as
      | TicketUpdate
      | undefined;
    const move = update?.kind === "comment" ? update.move : null;
    return Boolean(move) && (move === "close") !== (state === "closed");
  };

  return async (findings) => {
    const settled: Tracked[] = [];
    // Until an update has arrived, Linear's answer would read as a person's undoing of it.
    for (const finding of findings) {
      const [update] = await store.read(async (db) => [
        ...(await unfinishedJobs(db, ticketJob.kind, [finding.id])),
        ...(await unfinishedJobs(db, ticketUpdateJob.kind, [finding.id])),
      ]);
      if (update?.lastError)
        onProblem(`An update to a ticket has not gone through: ${update.lastError}. See scoregate jobs.`);
      if (finding.ticket && !update) settled.push(finding);
    }
    const statuses = await callLinear((request) =>
      readTicketStatuses(
        request,
        linear,
        settled.map(({ tracking }) => tracking.ticketId),
      ),
    );
    const byFinding = new Map<string, TicketStatus>();
    for (const [index, status] of (statuses ?? []).entries()) {
      const id = String(settled[index]?.id);
      byFinding.set(id, lacksDismissedMove(id, status) ? DISMISSED : status);
    }
    for (const { id, tracking } of findings)
      if (dismissedFilings.some(({ key }) => key === tracking.ticketId)) byFinding.set(id, DISMISSED);
    return byFinding;
  };
}
