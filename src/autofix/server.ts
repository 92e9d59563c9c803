import { randomUUID } from "node:crypto";
import { setTimeout as sleep } from "node:timers/promises";
import { type Attempt, CLAIM_MS } from "../core/fix/attempt.ts";
import type { RunIntent } from "../core/fix/next-step.ts";
import type { QueuedTicket } from "../core/fix/queued-ticket.ts";
import type { TicketEvidence } from "../core/fix/ticket-evidence.ts";
import type { AttemptUpdate } from "../core/fix/update-attempt.ts";
import { Refusal } from "../core/refusal.ts";
import { SECOND } from "../core/time/duration.ts";
import type { ClaimAnswer } from "../engine/attempts.ts";
import { connect, type RemoteOptions, ticketPath } from "../local/remote.ts";

const RENEW_MS = CLAIM_MS / 5;
/** A report can hold many minutes of an agent's work, so it waits out a restart of the server. */
const REPORT_RETRIES_MS = [1, 2, 4, 8, 15, 30, 30].map((seconds) => seconds * SECOND);

type WithoutClaim<Update> = Update extends { claim: string } ? Omit<Update, "claim"> : never;

/** An attempt that one run has to itself, until it reports how that ended. */
export interface HeldAttempt {
  /** What the attempt has found before, if this run goes on with it. */
  investigation: Attempt["investigation"];
  /** Returns the attempt as it is stored now. */
  report(update: WithoutClaim<AttemptUpdate>): Promise<Attempt | null>;
  /** Tries once to release it. If that fails, the claim lapses. */
  giveBack(): Promise<unknown>;
  /** Stops renewing the claim. */
  close(): void;
}

export interface AutofixServer {
  listTickets(): Promise<QueuedTicket[]>;
  getTicket(name: string): Promise<QueuedTicket>;
  getEvidence(ticket: QueuedTicket): Promise<TicketEvidence>;
  /** The reason, if the ticket is not to be had. */
  claim(ticket: QueuedTicket, intent: RunIntent): Promise<HeldAttempt | string>;
  report(attempt: Attempt, update: AttemptUpdate): Promise<Attempt | null>;
}

export function connectAutofix(options: RemoteOptions, signal: AbortSignal): AutofixServer {
  const remote = connect(options, { sameRelease: true });
  const pathOf = (ticket: string): string => `/autofix${ticketPath(ticket)}`;
  const send = async ({ ticketId, number }: Attempt, update: AttemptUpdate): Promise<Attempt | null> =>
    (await remote.post<{ attempt: Attempt | null }>(`${pathOf(ticketId)}/attempts/${number}`, update)).answer
      .attempt;
  const report: AutofixServer["report"] = async (attempt, update) => {
    for (const pause of REPORT_RETRIES_MS) {
      try {
        return await send(attempt, update);
      } catch (error) {
        if (!(error instanceof Refusal && error.kind === "busy") || signal.aborted) throw error;
        await sleep(pause, null, { signal });
      }
    }
    return send(attempt, update);
  };

  return {
    report,
    listTickets: () => remote.all("/autofix/tickets"),
    getTicket: (name) => remote.get(pathOf(name)),
    getEvidence: ({ id }) => remote.get(`${pathOf(id)}/evidence`),
    async claim({ id }: QueuedTicket, intent: RunIntent): Promise<HeldAttempt | string> {
      const claim = randomUUID();
      const { attempt, reason } = (
        await remote.post<ClaimAnswer>(`${pathOf(id)}/attempts`, { claim, intent })
      ).answer;
      if (!attempt) return reason;
      // One that fails is followed by the next. If the claim is lost, the next report says so.
      const renewal = setInterval(() => send(attempt, { kind: "renew", claim }).catch(() => {}), RENEW_MS);
      return {
        investigation: attempt.investigation,
        report: (update) => report(attempt, { ...update, claim }),
        giveBack: () => send(attempt, { kind: "release", claim }).catch(() => {}),
        close: () => clearInterval(renewal),
      };
    },
  };
}

/** For a dry run, which tells the server nothing. */
export function unrecordedAttempt(investigation: Attempt["investigation"]): HeldAttempt {
  return { investigation, report: async () => null, giveBack: async () => {}, close: () => {} };
}
