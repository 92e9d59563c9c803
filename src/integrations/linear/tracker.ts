import { randomUUID } from "node:crypto";
import type { Tracked } from "../../core/report/findings/finding.ts";
import type { TicketMove } from "../../core/report/ticket/ticket.ts";
import type { Clock } from "../../core/time/clock.ts";
import type { Store, Transaction } from "../../store/store.ts";
import type { LinearConfig } from "./config.ts";
import { type ReadStatuses, ticketStatusReader } from "./status-reader.ts";
import { ticketJob } from "./ticket-job.ts";
import { type TicketUpdate, ticketUpdateJob } from "./update-job.ts";
import type { Workflow } from "./workflow.ts";

/** What triage asks of the tracker. Changes are queued in the caller's transaction, and sent by jobs. */
export interface Tracker {
  file(transaction: Transaction, finding: Tracked, now: number): Promise<void>;
  comment(
    transaction: Transaction,
    finding: Tracked,
    comment: { body: string; move: TicketMove | null },
    now: number,
  ): Promise<void>;
  /** `ticketId` is the month's ticket of digests, which is filed with its first one. */
  postDigest(
    transaction: Transaction,
    digest: { ticketId: string; month: string; body: string },
    now: number,
  ): Promise<void>;
  openStatusReader(
    parts: { store: Store; clock: Clock },
    onProblem: (problem: string) => void,
  ): Promise<ReadStatuses>;
}

/** What a run of triage reports when there is no tracker. */
export const NO_TRACKER =
  "The config has no linear section, so tickets are only on the dashboard, and none is verified or closed.";

export function createTracker(config: LinearConfig & Workflow): Tracker {
  return {
    file: (transaction, { id, agent, tracking }, now) =>
      ticketJob.enqueue(
        transaction,
        { key: tracking.ticketId, lane: id, agent, rolloutId: null, payload: null },
        now,
      ),
    comment(transaction, { id, agent, rolloutId, tracking }, comment, now) {
      const payload: TicketUpdate = { kind: "comment", ticketId: tracking.ticketId, ...comment };
      return ticketUpdateJob.enqueue(
        transaction,
        { key: randomUUID(), lane: id, agent, rolloutId, payload },
        now,
      );
    },
    postDigest(transaction, digest, now) {
      const payload: TicketUpdate = { kind: "digest", ...digest };
      return ticketUpdateJob.enqueue(
        transaction,
        { key: randomUUID(), lane: "digest", agent: "", rolloutId: null, payload },
        now,
      );
    },
    openStatusReader: (parts, onProblem) => ticketStatusReader(config, parts, onProblem),
  };
}
