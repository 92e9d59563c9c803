import { createHash } from "node:crypto";
import type { Phase } from "../../decide/rollout/rollout.ts";
import type { TicketLink } from "../ticket/ticket.ts";
import type { Fault } from "./fault.ts";
import type { FindingKey } from "./finding-key.ts";
import type { UrgencyPart } from "./urgency.ts";

/** `tracked` has no ticket. `left-alone` has one that a person cancelled, deleted or moved. */
export const FINDING_STATES = ["open", "in-review", "tracked", "closed", "left-alone"] as const;
export type FindingState = (typeof FINDING_STATES)[number];

export const EVENT_KINDS = [
  "opened",
  "triaged",
  "still-occurs",
  "verified",
  "closed",
  "reopened",
  "reopened-by-hand",
  "left-alone",
] as const;
export type EventKind = (typeof EVENT_KINDS)[number];

/** What the last run saw of a finding. A rollback's is taken once, from its cohort. */
export interface FindingObservation {
  title: string;
  beganAt: number | null;
  lastSeenAt: number;
  /** The variant that showed it most. */
  variant: string;
  seen: number;
  /** `seen`, corrected for sampling. */
  replies: number;
  subjects: number;
  /** For a rollback, all whom its canary served. */
  subjectsServed?: number;
  standsOut: boolean;
  urgency: number;
  parts: UrgencyPart[];
  examples: string[];
  error: { cluster: string; type: string; template: string } | null;
  /** Those that were live around the time that it began. */
  rollouts: { id: string; variant: string; phase: Phase; startedAt: number }[];
  trend: { date: string; replies: number }[];
}

export interface FindingEvent {
  kind: EventKind;
  at: number;
  /** The date of the triage run that made it. */
  date: string;
  message: string;
}

/** The state and history of a finding's ticket. */
export interface Tracking {
  /** The id of its ticket. */
  ticketId: string;
  state: Exclude<FindingState, "tracked">;
  fault: Fault;
  closedAt: number | null;
  /** Set while it is left alone for being in another team. */
  isMoved?: boolean;
  /** Set while its ticket has had no tracker to go to. */
  awaitsTracker?: boolean;
  /** Why the last run could not close it. */
  waitingFor: string | null;
  events: FindingEvent[];
}

export interface Finding {
  id: string;
  agent: string;
  findingKey: FindingKey;
  /** Set for one that entered as a rollback's ticket. */
  rolloutId: string | null;
  observation: FindingObservation;
  tracking: Tracking | null;
  /** Set once the ticket has been filed. */
  ticket: TicketLink | null;
}

/** A finding that has a ticket. Not to be confused with the API's state `tracked`, which has none. */
export type Tracked = Finding & { tracking: Tracking };

export function isTracked(finding: Finding): finding is Tracked {
  return finding.tracking !== null;
}

/** The key that its replies are counted under. Its ticket's follows the fault to other clusters. */
export function currentKey({ findingKey, tracking }: Finding): FindingKey {
  return tracking?.fault.kind === "rate" ? tracking.fault.findingKey : findingKey;
}

/** The same on every day, and on every replica. */
export function findingId(agent: string, keyOrRolloutId: string): string {
  return createHash("sha256").update(`${agent}\n${keyOrRolloutId}`).digest("hex").slice(0, 16);
}

/** Whether it needs nobody any more. A fault in production still occurs if its ticket is cancelled, and a rollback does not. */
export function isSettled({ tracking, rolloutId }: Tracked): boolean {
  return tracking.state === "closed" || (tracking.state === "left-alone" && rolloutId !== null);
}

export const RESOLUTIONS = ["verified", "closed-by-hand", "reopened", "reopened-by-hand"] as const;

/** How its ticket was closed, or has been opened again since. Null if it has never been closed. */
export function resolutionOf({ state, events }: Tracking): (typeof RESOLUTIONS)[number] | null {
  const closing = events.findLast(({ kind }) => kind === "verified" || kind === "closed");
  if (!closing || state === "left-alone") return null;
  const hasReturned = events.slice(events.indexOf(closing)).some(({ kind }) => kind === "reopened");
  if (state !== "closed") return hasReturned ? "reopened" : "reopened-by-hand";
  return closing.kind === "verified" ? "verified" : "closed-by-hand";
}
