import { z } from "zod";
import { categoryOf } from "../core/decide/gate/count-scores.ts";
import { duration } from "../core/parsing/fields.ts";
import { section } from "../core/parsing/issues.ts";
import { CASES_OF_TICKET, upToLastRequest } from "../core/prove/cases/kept-case.ts";
import { counted } from "../core/text/excerpts.ts";
import { MINUTE, toMs } from "../core/time/duration.ts";
import { SERVER_ACTOR } from "../engine/controller/freeze-all.ts";
import { defineJob } from "../engine/jobs/define-job.ts";
import type { JobOutcome } from "../engine/jobs/outcome.ts";
import { faultyReplies, loadTicketRecord, type TicketRecord } from "../engine/ticket-records.ts";
import type { BackgroundWork } from "../integrations/background-work.ts";
import type { Listener } from "../integrations/listener.ts";
import type { ServerParts } from "../integrations/server-parts.ts";
import { addAuditEntry } from "../store/audit.ts";
import { addCase } from "../store/cases.ts";
import type { Transaction } from "../store/store.ts";
import { findTicketOrigin } from "../store/ticket-origins.ts";
import { findTranscript } from "../store/transcripts.ts";

export const casesConfig = section({
  keep: duration.default("90d"),
  fromEveryTicket: z.boolean().default(false),
});

export type CasesConfig = z.output<typeof casesConfig>;

export interface KeptCases {
  agent: string;
  /** How many of the ticket's transcripts are cases now, and how many of those were not before. */
  kept: number;
  added: number;
}

/** Keeps a ticket's worst transcripts as cases. */
export async function keepCases(
  { store, clock }: ServerParts,
  config: CasesConfig,
  record: TicketRecord,
  actor: string,
): Promise<KeptCases> {
  const { agent, ticket } = record;
  const replies = await store.read((db) => faultyReplies(db, record));
  // Under the agent's lock, so that no transcript is copied while its subject is being erased.
  return store.transaction([agent], async ({ db }) => {
    const now = clock.now();
    const counts = { agent, kept: 0, added: 0 };
    for (const { id, scores } of replies) {
      if (counts.kept === CASES_OF_TICKET) break;
      const messages = upToLastRequest((await findTranscript(db, agent, id, now))?.messages ?? []);
      if (messages.length === 0) continue;
      const kept = { id, ticketId: ticket.id, category: categoryOf(scores) ?? undefined, messages };
      counts.kept++;
      if (await addCase(db, { agent, expiresAt: now + toMs(config.keep) }, kept)) counts.added++;
    }
    const detail = `Kept ${counted(counts.added, "case")} from the ticket ${ticket.link?.identifier ?? ticket.id}.`;
    if (counts.added > 0) await addAuditEntry(db, { at: now, actor, action: "keep-cases", agent, detail });
    return counts;
  });
}

/** Its key is the id of the ticket. */
const keepJob = defineJob("keep-cases", z.null());

/** Keeps cases from every new ticket, if the config asks for that. */
export interface CaseKeeper extends Listener, BackgroundWork {
  /** In the transaction that makes a ticket. */
  onTicket(transaction: Transaction, ticket: { id: string; agent: string }, now: number): Promise<void>;
}

export function createCaseKeeper(config: CasesConfig): CaseKeeper {
  const onTicket: CaseKeeper["onTicket"] = async (transaction, { id, agent }, now) => {
    if (config.fromEveryTicket)
      await keepJob.enqueue(transaction, { key: id, lane: id, agent, rolloutId: null, payload: null }, now);
  };
  const keepFrom = async (parts: ServerParts, ticketId: string): Promise<JobOutcome> => {
    const record = await parts.store.read(async (db) => {
      const origin = await findTicketOrigin(db, ticketId);
      return origin && loadTicketRecord(db, origin, parts);
    });
    if (record && config.fromEveryTicket) await keepCases(parts, config, record, SERVER_ACTOR);
    return { kind: "done" };
  };
  return {
    onTicket,
    async onDecision(transaction, { decision, ticketId }): Promise<void> {
      if (ticketId) await onTicket(transaction, { id: ticketId, agent: decision.agent }, decision.at);
    },
    jobHandlers: (parts) => [
      keepJob.handler({
        describe: () => "Keeping a ticket's cases",
        concurrency: 1,
        timeoutMs: MINUTE,
        maxBackoffMs: 5 * MINUTE,
        maxAttempts: 20,
        run: ({ key }) => keepFrom(parts, key),
      }),
    ],
  };
}
