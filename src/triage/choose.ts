import type { Assessed } from "./assess.ts";
import type { Tracked } from "./finding.ts";
import { isWatched } from "./follow.ts";

const TICKETS_A_RUN = 3;

/** The findings that get a ticket now. A repeated run shares the three with the one before it. */
export function chooseForFiling(
  candidates: Assessed[],
  tracked: Tracked[],
  { threshold, date, now }: { threshold: number; date: string; now: number },
): Assessed[] {
  const filed = tracked.filter(({ rolloutId, tracking }) => !rolloutId && tracking.events[0]?.date === date);
  const hasTicket = ({ finding: { agent, sign } }: Assessed): boolean =>
    tracked.some(
      (other) =>
        other.agent === agent &&
        other.sign === sign &&
        // Dismissing a canary's rollback says nothing of the same error in production.
        (!other.rolloutId || (other.tracking.state !== "left-alone" && isWatched(other, now))),
    );
  return candidates
    .filter(({ finding: { reading } }) => reading.standsOut && reading.urgency >= threshold)
    .filter((candidate) => !hasTicket(candidate))
    .sort(
      ({ finding: left }, { finding: right }) =>
        right.reading.urgency - left.reading.urgency || right.reading.replies - left.reading.replies,
    )
    .slice(0, Math.max(0, TICKETS_A_RUN - filed.length));
}

export function open(
  { finding, fault }: Assessed,
  ticketId: string,
  { date, now }: { date: string; now: number },
): Tracked {
  const { variant, urgency, replies } = finding.reading;
  const message = `Urgency ${urgency} of 100, with about ${replies} replies in 24 hours.`;
  const events = [{ kind: "opened" as const, at: now, date, message }];
  return {
    ...finding,
    tracking: { ticketId, state: "open", fault, variant, closedAt: null, waitingFor: null, events },
  };
}
