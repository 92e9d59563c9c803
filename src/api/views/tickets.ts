import { z } from "zod";
import { FINDING_STATES } from "../../core/report/findings/finding.ts";
import type { TicketRecord } from "../../engine/ticket-records.ts";

export const ticketView = z.object({
  id: z.string(),
  identifier: z.string().nullable().describe("Its name in Linear, once it has been filed."),
  url: z.string().nullable(),
  agent: z.string(),
  title: z.string(),
  state: z.enum(FINDING_STATES).describe("As triage last saw it. With triage off, it stays open."),
  rolloutId: z.string().nullable(),
  findingId: z.string().nullable(),
});

export const ticketDetail = ticketView.extend({ body: z.string() });

export const keptCasesView = z.object({
  agent: z.string(),
  kept: z.int().describe("The ticket's transcripts that are cases now."),
  added: z.int().describe("Those of them that were not before."),
});

export const caseView = z.object({
  id: z.string(),
  ticketId: z.string(),
  category: z.string().optional(),
  messages: z.array(z.object({ role: z.string(), content: z.string() })),
});

export type TicketDetail = z.infer<typeof ticketDetail>;

export function viewTicket({ agent, ticket, finding }: TicketRecord): TicketDetail {
  return {
    id: ticket.id,
    identifier: ticket.link?.identifier ?? null,
    url: ticket.link?.url ?? null,
    agent,
    title: ticket.text.title,
    state: finding?.tracking?.state ?? "open",
    rolloutId: ticket.rolloutId,
    findingId: finding?.id ?? null,
    body: ticket.text.body,
  };
}
