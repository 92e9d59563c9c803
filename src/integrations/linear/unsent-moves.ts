import type { TicketMove } from "../../core/report/ticket/ticket.ts";
import { findJobByKey, unfinishedJobs } from "../../store/jobs.ts";
import type { Db } from "../../store/schema.ts";
import { ticketJob } from "./ticket-job.ts";
import type { TicketUpdate } from "./update-job.ts";
import { ticketUpdateJob } from "./update-job.ts";

/** A move of a ticket that triage has decided on, and that Linear has not taken. */
export interface UnsentMove {
  move: TicketMove;
  why: string;
}

/** By finding, the newest move that has failed, or that waits behind an update that has. */
export async function findUnsentMoves(db: Db, findingIds?: string[]): Promise<Map<string, UnsentMove>> {
  const errors = new Map<string, string>();
  const moves = new Map<string, UnsentMove>();
  for (const { lane, payload, lastError } of await unfinishedJobs(db, ticketUpdateJob.kind, findingIds)) {
    if (lastError) errors.set(lane, lastError);
    const update = payload as TicketUpdate;
    const why = errors.get(lane);
    if (why && update.kind === "comment" && update.move) moves.set(lane, { move: update.move, why });
  }
  return moves;
}

/** The findings that triage has closed, and whose tickets Linear still has in review. */
export async function findUnclosedFindings(db: Db): Promise<string[]> {
  const moves = [...(await findUnsentMoves(db))];
  return moves.filter(([, { move }]) => move === "close").map(([findingId]) => findingId);
}

/** Why a ticket that was to be filed is not in Linear. Null if it has been filed, or never was to be. */
export async function whyNotFiled(db: Db, ticketId: string): Promise<string | null> {
  const job = await findJobByKey(db, ticketJob.kind, ticketId);
  if (!job || job.state === "done") return null;
  if (job.state === "dismissed") return "its delivery was dismissed";
  return job.lastError ?? "it is on its way";
}
