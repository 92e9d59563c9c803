import type { Attempt } from "../../fix/attempt.ts";
import { DAY, HOUR, spellDuration } from "../../time/duration.ts";
import type { TicketMove, TicketStatus } from "../ticket/ticket.ts";
import { faultAfterPartialFix, faultAfterRelapse } from "./fault.ts";
import type { EventKind, FindingEvent, Tracked, Tracking } from "./finding.ts";
import { type FollowedClusters, type Reclustered, whyNotGone } from "./follow-clusters.ts";
import { whyNotShipped } from "./shipped.ts";
import type { Period, TrafficSummary } from "./traffic-summary.ts";
import { type Releases, repliesThatVerify, withoutCanaries } from "./variants.ts";
import { checkFault, hoursToVerify } from "./verify.ts";

/** After a ticket closes, all of its agent's replies are judged for this long, to catch a relapse. */
export const JUDGE_ALL_MS = DAY;
/** How long a rollback's closed ticket is watched: two daily runs, with slack for a late start or daylight saving. */
const ROLLBACK_WATCH_MS = 2.5 * DAY;

/** A finding after a run, with the events that the run added to it. */
export interface FollowedTicket {
  finding: Tracked;
  newEvents: FindingEvent[];
}

export interface TicketContext {
  now: number;
  date: string;
  releases: Releases;
  /** Newest first, without canaries. */
  history: Period[];
  /** Null unless the ticket is about a cluster of errors. */
  clusters: FollowedClusters | null;
  /** Some errors of each cluster in the replies, if the ticket is such a one and in review. */
  examples: Reclustered[];
  /** Autofix's newest, if the ticket is in review. */
  lastAttempt?: Attempt;
}

/** The events that are posted as comments, and how each moves the ticket (null: not at all). The others are only recorded. */
export const TICKET_MOVES: Partial<Record<EventKind, TicketMove | null>> = {
  triaged: null,
  "still-occurs": null,
  verified: "close",
  reopened: "reopen",
};

/** Whether the return of a closed finding would reopen its ticket. */
export function isWatched({ rolloutId, tracking }: Tracked, now: number): boolean {
  return rolloutId === null || now < (tracking.closedAt ?? now) + ROLLBACK_WATCH_MS;
}

/** From when the agent's replies must be read to follow a ticket, if at all. */
export function evidenceFrom(finding: Tracked, status: TicketStatus, now: number): number | null {
  const { closedAt } = finding.tracking;
  if (status.state === "in-review") return now - hoursToVerify(finding.tracking.fault, now) * HOUR;
  if (status.state !== "closed" || closedAt === null || !isWatched(finding, now)) return null;
  return Math.max(closedAt, now - DAY);
}

/** Updates a finding from its ticket's status and the replies since {@link evidenceFrom}. */
export function followTicket(
  finding: Tracked,
  status: TicketStatus,
  summary: TrafficSummary,
  context: TicketContext,
): FollowedTicket {
  const { now, date, releases } = context;
  const before = finding.tracking;
  const newEvents: FindingEvent[] = [];
  const addEvent = (kind: EventKind, message: string): void => {
    newEvents.push({ kind, at: now, date, message });
  };
  const withState = (
    state: Tracking["state"],
    waitingFor: string | null = null,
    fault = before.fault,
  ): FollowedTicket => {
    const closedAt = state === "closed" ? (before.closedAt ?? now) : null;
    const isMoved = status.state === "left-alone" && status.why === "moved";
    const tracking = {
      ...before,
      fault,
      state,
      isMoved,
      closedAt,
      waitingFor,
      events: [...before.events, ...newEvents],
    };
    return { finding: { ...finding, tracking }, newEvents };
  };

  if (status.state === "left-alone") {
    if (before.state !== "left-alone") addEvent("left-alone", `A person ${status.why} the ticket.`);
    return withState("left-alone");
  }
  if (status.state === "closed") {
    if (before.state !== "closed") addEvent("closed", "A person closed the ticket.");
    const latest = {
      from: evidenceFrom(finding, status, now) ?? now,
      summary: withoutCanaries(summary, releases),
    };
    const relapse = findRelapse(before, latest, context);
    if (!relapse) return withState("closed");
    addEvent("reopened", relapse);
    return withState("open", null, faultAfterRelapse(before.fault, latest.summary));
  }

  if (before.state === "closed") addEvent("reopened-by-hand", "A person reopened the ticket.");
  if (finding.rolloutId && !before.events.some(({ kind }) => kind === "triaged"))
    addEvent("triaged", `Urgency ${finding.observation.urgency} of 100.`);
  if (status.state === "open") return withState("open");

  const notShipped = whyNotShipped(finding, context.lastAttempt, releases);
  if (notShipped) return withState("in-review", notShipped);

  const replies = repliesThatVerify(summary, releases, before.fault.variant);
  if (!replies)
    return withState(
      "in-review",
      `Taking ${before.fault.variant} away proves no fix. A later variant has to be promoted.`,
    );
  const { result, evidence } = checkFault(before.fault, replies);
  const hours = `The last ${hoursToVerify(before.fault, now)} hours`;
  if (result === "unproven") return withState("in-review", `${hours} prove nothing either way. ${evidence}`);
  if (result === "gone") {
    const doubt = context.clusters && whyNotGone(context.clusters, replies, context.examples);
    if (doubt) return withState("in-review", `${doubt} If it is fixed, close this ticket by hand.`);
    addEvent("verified", `${hours} show it fixed. ${evidence}`);
    return withState("closed");
  }
  if (!before.events.some((event) => event.kind === "still-occurs" && event.date === date))
    addEvent("still-occurs", `${hours} show that it still occurs. ${evidence}`);
  const fault = result === "confirmed" ? faultAfterPartialFix(before.fault, replies) : before.fault;
  return withState("in-review", `It still occurs. ${evidence}`, fault);
}

/** Says how a fault has returned, if it has. A slight return shows only over several days. */
function findRelapse(
  { fault, closedAt }: Tracking,
  latest: Period,
  { now, history }: TicketContext,
): string | null {
  if (!["seen", "confirmed"].includes(checkFault(fault, latest.summary).result)) return null;
  const periods = [latest, ...history.slice(1).filter(({ from }) => from >= (closedAt ?? now) - HOUR)];
  for (const [index, { from }] of periods.entries()) {
    const { result, evidence } = checkFault(
      fault,
      periods.slice(0, index + 1).flatMap(({ summary }) => summary),
    );
    if (result === "confirmed")
      return `It has returned in the last ${spellDuration(now - from)}. ${evidence}`;
  }
  return null;
}
