import type { Assessed } from "./assess.ts";
import { currentKey, type Tracked } from "./finding.ts";
import { talliedKeys } from "./finding-key.ts";
import { isWatched } from "./follow-ticket.ts";

export const TICKETS_A_DAY = 3;
export const OVER_DAILY_LIMIT = `it is not among the day's top ${TICKETS_A_DAY}`;

/** A finding that stands out, and why it gets no ticket now. Null if it gets one. */
export interface Choice extends Assessed {
  whyNot: string | null;
}

/** Most urgent first. Tickets that an earlier run filed today count toward the day's limit. */
export function chooseForTickets(
  candidates: Assessed[],
  tracked: Tracked[],
  { threshold, date, now }: { threshold: number; date: string; now: number },
): Choice[] {
  let filed = tracked.filter(
    ({ rolloutId, tracking }) => !rolloutId && tracking.events[0]?.date === date,
  ).length;
  const ticketed = new Map(
    tracked
      .filter((finding) => coversProduction(finding, now))
      .flatMap((finding) =>
        talliedKeys(currentKey(finding)).map((key) => [`${finding.agent}\n${key}`, finding] as const),
      ),
  );
  const whyNot = ({ finding: { agent, findingKey, observation } }: Assessed): string | null => {
    const existing = ticketed.get(`${agent}\n${findingKey}`);
    if (existing?.ticket) return `it has the ticket ${existing.ticket.identifier}`;
    if (existing?.tracking.state === "left-alone") return "its ticket was dismissed";
    if (existing) return existing.tracking.awaitsTracker ? "it has a ticket" : "it has a ticket on its way";
    if (observation.urgency < threshold) return `it is under the threshold of ${threshold}`;
    if (filed >= TICKETS_A_DAY) return OVER_DAILY_LIMIT;
    filed++;
    return null;
  };
  return candidates
    .toSorted(
      ({ finding: left }, { finding: right }) =>
        right.observation.urgency - left.observation.urgency ||
        right.observation.replies - left.observation.replies,
    )
    .map((candidate) => ({ ...candidate, whyNot: whyNot(candidate) }));
}

/** Whether a finding's ticket also covers the same fault in production. A rollback's does only once it is closed and watched. */
function coversProduction(finding: Tracked, now: number): boolean {
  const { state, events } = finding.tracking;
  const wasClosed = events.some(({ kind }) => kind === "verified" || kind === "closed");
  return !finding.rolloutId || (wasClosed && state !== "left-alone" && isWatched(finding, now));
}

export function openTicket(
  { finding, fault }: Assessed,
  ticketId: string,
  { date, now }: { date: string; now: number },
): Tracked {
  const { urgency, replies } = finding.observation;
  const message = `Urgency ${urgency} of 100, with about ${replies} replies in 24 hours.`;
  const events = [{ kind: "opened" as const, at: now, date, message }];
  return {
    ...finding,
    tracking: { ticketId, state: "open", fault, closedAt: null, waitingFor: null, events },
  };
}
