import type { Move, Standing } from "../linear/standing.ts";
import type { Rollout } from "../rollout/rollout.ts";
import { DAY, HOUR, spellDuration } from "../time/duration.ts";
import type { EventKind, FindingEvent, Tracked, Tracking } from "./finding.ts";
import type { Survey } from "./survey.ts";
import { ableToVerify, withoutCanaries } from "./variants.ts";
import { examine } from "./verify.ts";

const VERIFY_MS = 6 * HOUR;
export const REGRADE_MS = DAY;

/** A finding as a run leaves it, with what the run has to tell its ticket. */
export interface Followed {
  finding: Tracked;
  news: FindingEvent[];
}

export interface Moment {
  now: number;
  date: string;
  rollouts: Rollout[];
}

/** What each event does in Linear. The others record what a person did there. */
export const DELIVERIES: Partial<Record<EventKind, Move | null>> = {
  triaged: null,
  "still-occurs": null,
  verified: "close",
  reopened: "reopen",
};

/** Whether the return of a closed finding would reopen its ticket. A rollback is over once its re-grade has been read. */
export function isWatched({ rolloutId, tracking }: Tracked, now: number): boolean {
  return rolloutId === null || now < (tracking.closedAt ?? now) + REGRADE_MS + DAY;
}

/** From when the agent's replies must be read to follow a ticket, if at all. */
export function evidenceFrom(finding: Tracked, standing: Standing, now: number): number | null {
  const { closedAt } = finding.tracking;
  if (standing.state === "in-review") return now - VERIFY_MS;
  return standing.state === "closed" && closedAt !== null && isWatched(finding, now)
    ? Math.max(closedAt, now - DAY)
    : null;
}

/** Moves a finding on, from where its ticket stands in Linear and the replies since {@link evidenceFrom}. */
export function follow(finding: Tracked, standing: Standing, survey: Survey, moment: Moment): Followed {
  const { now, date, rollouts } = moment;
  const before = finding.tracking;
  const news: FindingEvent[] = [];
  const tell = (kind: EventKind, message: string): void => {
    news.push({ kind, at: now, date, message });
  };
  const leave = (state: Tracking["state"], waitingFor: string | null = null): Followed => {
    const closedAt = state === "closed" ? (before.closedAt ?? now) : null;
    const tracking = { ...before, state, closedAt, waitingFor, events: [...before.events, ...news] };
    return { finding: { ...finding, tracking }, news };
  };

  if (standing.state === "left-alone") {
    if (before.state !== "left-alone") tell("left-alone", `A person ${standing.why} the ticket.`);
    return leave("left-alone");
  }
  if (standing.state === "closed") {
    if (before.state !== "closed") tell("closed", "A person closed the ticket.");
    const { result, evidence } = examine(before.fault, withoutCanaries(survey, rollouts));
    if (result !== "returned") return leave("closed");
    const period = spellDuration(now - (evidenceFrom(finding, standing, now) ?? now));
    tell("reopened", `It has returned in the last ${period}. ${evidence}`);
    return leave("open");
  }

  if (finding.rolloutId && !before.events.some(({ kind }) => kind === "triaged"))
    tell("triaged", `Urgency ${finding.reading.urgency} of 100.`);
  if (standing.state === "open") return leave("open");

  const replies = ableToVerify(survey, rollouts, before.variant);
  if (!replies)
    return leave(
      "in-review",
      `Taking ${before.variant} away proves no fix. A later variant has to be promoted.`,
    );
  const { result, evidence } = examine(before.fault, replies);
  if (result === "unproven")
    return leave("in-review", `The last six hours prove nothing either way. ${evidence}`);
  if (result === "gone") {
    tell("verified", `The last six hours show it fixed. ${evidence}`);
    return leave("closed");
  }
  if (!before.events.some((event) => event.kind === "still-occurs" && event.date === date))
    tell("still-occurs", `The last six hours show that it still occurs. ${evidence}`);
  return leave("in-review", `It still occurs. ${evidence}`);
}
