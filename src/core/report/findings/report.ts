import type { Attempt, AttemptState } from "../../fix/attempt.ts";
import type { Digest, Topic } from "./digest.ts";
import type { EventKind, Tracked } from "./finding.ts";
import type { FollowedTicket } from "./follow-ticket.ts";
import type { UrgencyPart } from "./urgency.ts";

/** What a run did or, in a dry run, would have done. */
export interface TriageReport {
  id: string;
  at: number;
  dryRun: boolean;
  findings: number;
  /** The findings that stand out, most urgent first. */
  notable: { id: string; title: string; urgency: number; parts: UrgencyPart[]; whyNot: string | null }[];
  /** The ids of those that only the day's limit kept from a ticket. */
  overLimit?: string[];
  /** `waiting` is a ticket in review that could not be verified. */
  actions: { kind: EventKind | "waiting"; findingId: string; title: string; message: string }[];
  digest: Digest;
  problems: string[];
}

export function findingHappenings(findings: Tracked[], since: number): Digest["happenings"] {
  const happenings: Digest["happenings"] = [];
  for (const { agent, observation, ticket, tracking } of findings) {
    const text = ticket ? `${observation.title} (${ticket.identifier})` : observation.title;
    for (const { kind, at } of tracking.events) {
      const isInDigest = kind === "opened" || kind === "verified" || kind === "reopened";
      if (at > since && isInDigest) happenings.push({ topic: kind, agent, text });
    }
  }
  return happenings;
}

const PULL_REQUEST_TOPICS: Partial<Record<AttemptState, Topic>> = {
  drafted: "fixDrafted",
  merged: "fixMerged",
  closed: "fixClosed",
  reverted: "fixReverted",
};

/** What became of an attempt's pull request after `since`, up to `now`. */
export function pullRequestHappenings(
  { agent, pullRequest, events }: Attempt,
  ticketName: string | undefined,
  { since, now }: { since: number; now: number },
): Digest["happenings"] {
  const text = `${agent}, pull request ${pullRequest?.number}${ticketName ? ` (${ticketName})` : ""}`;
  const states = new Set(events.filter(({ at }) => at > since && at <= now).map(({ state }) => state));
  return [...states].flatMap((state) => {
    const topic = PULL_REQUEST_TOPICS[state];
    return topic ? { topic, agent, text } : [];
  });
}

export function actionsOf(
  followed: FollowedTicket[],
  filed: Tracked[],
  now: number,
): TriageReport["actions"] {
  const actions: TriageReport["actions"] = [];
  for (const { id, observation, tracking } of [...followed.map(({ finding }) => finding), ...filed]) {
    const about = { findingId: id, title: observation.title };
    const newEvents = tracking.events.filter(({ at }) => at === now);
    for (const { kind, message } of newEvents) actions.push({ kind, ...about, message });
    if (newEvents.length === 0 && tracking.waitingFor)
      actions.push({ kind: "waiting", ...about, message: tracking.waitingFor });
  }
  return actions;
}
