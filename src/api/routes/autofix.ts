import { z } from "zod";
import { runIntent } from "../../core/fix/next-step.ts";
import type { QueuedTicket } from "../../core/fix/queued-ticket.ts";
import { commitOfCanary } from "../../core/fix/ticket-evidence.ts";
import { attemptUpdate, updateAttempt } from "../../core/fix/update-attempt.ts";
import { DAY } from "../../core/time/duration.ts";
import { changeAttempt, claimTicket, loadAttemptHistory } from "../../engine/attempts.ts";
import { loadTicketEvidence } from "../../engine/ticket-evidence.ts";
import { loadTicketRecord, pageUrlOf, type TicketRecord } from "../../engine/ticket-records.ts";
import { listTicketOrigins } from "../../store/ticket-origins.ts";
import { type App, reachableTicket, type Services, visibleAgents } from "../context.ts";
import { pageQuery, ticketParams } from "../requests.ts";
import { attemptView, viewAttempt } from "../views/autofix.ts";

const TICKETS_IN_PAGE = 100;
/** With triage off, nothing here closes a rollback's ticket. One this old is taken only by name. */
const ROLLBACK_QUEUED_MS = 30 * DAY;

const config = { permission: "autofix" } as const;

export function autofixRoutes(app: App, services: Services): void {
  const { store, clock, audit, settings } = services;

  const toQueued = async (records: TicketRecord[]): Promise<QueuedTicket[]> => {
    const filed = records
      .filter(({ ticket }) => ticket.link)
      .map(({ ticket, agent }) => ({ id: ticket.id, agent }));
    const states = await settings().readTicketStates(filed, store);
    const tickets: QueuedTicket[] = [];
    for (const record of records) {
      const { agent, ticket, rollout, finding } = record;
      tickets.push({
        id: ticket.id,
        name: ticket.link?.identifier ?? ticket.id,
        url: ticket.link?.url ?? null,
        pageUrl: pageUrlOf(
          { rolloutId: ticket.rolloutId, findingId: finding?.id ?? null },
          services.publicUrl(),
        ),
        agent,
        title: ticket.text.title,
        rolledBackCommit: rollout && commitOfCanary(rollout),
        state: states.get(ticket.id) ?? finding?.tracking?.state ?? "open",
        ...(await store.read((db) => loadAttemptHistory(db, record, clock.now()))),
      });
    }
    return tickets;
  };

  app.get(
    "/v1/tickets/:ticket/attempts",
    {
      config: { permission: "view" },
      schema: {
        summary: "List autofix's attempts at a ticket, oldest first.",
        params: ticketParams,
        response: { 200: z.object({ items: z.array(attemptView) }) },
      },
    },
    async (request) => {
      const record = await reachableTicket(services, request);
      const { attempts } = await store.read((db) => loadAttemptHistory(db, record, clock.now()));
      return { items: attempts.map(viewAttempt) };
    },
  );

  app.get(
    "/v1/autofix/tickets",
    {
      config,
      schema: {
        summary: "For autofix: list the open tickets, the most urgent first.",
        querystring: pageQuery,
      },
    },
    async ({ query, principal }) => {
      const page = { ...query, limit: Math.min(query.limit, TICKETS_IN_PAGE) };
      const { items, next } = await store.read(async (db) =>
        listTicketOrigins(db, { state: "open", among: await visibleAgents(db, principal) }, page),
      );
      const records: TicketRecord[] = [];
      for (const origin of items) {
        const record = await store.read((db) => loadTicketRecord(db, origin, services));
        const isStale =
          record?.rollout && !record.finding && record.rollout.since < clock.now() - ROLLBACK_QUEUED_MS;
        if (record && !isStale) records.push(record);
      }
      return { items: await toQueued(records), next };
    },
  );

  app.get(
    "/v1/autofix/tickets/:ticket",
    { config, schema: { summary: "For autofix: get a ticket, with its attempts.", params: ticketParams } },
    async (request) => (await toQueued([await reachableTicket(services, request)]))[0],
  );

  app.get(
    "/v1/autofix/tickets/:ticket/evidence",
    {
      config,
      schema: { summary: "For autofix: get what is known of a ticket's fault.", params: ticketParams },
    },
    async (request) => {
      const record = await reachableTicket(services, request);
      const sharing = { ...settings().autofix, shareErrorText: services.shareErrorText };
      const evidence = await store.read((db) => loadTicketEvidence(db, record, sharing, clock.now()));
      for (const { interaction } of evidence.transcripts ?? []) {
        await audit.recordOnce({
          actor: request.principal.name,
          action: "read-transcript",
          agent: record.agent,
          interactionId: interaction,
          detail: "Took a transcript for autofix.",
        });
      }
      return evidence;
    },
  );

  app.post(
    "/v1/autofix/tickets/:ticket/attempts",
    {
      config,
      schema: {
        summary: "For autofix: claim a ticket for one run.",
        params: ticketParams,
        body: z.object({ claim: z.uuid(), intent: runIntent }),
      },
    },
    async (request) => {
      const { body, principal } = request;
      const record = await reachableTicket(services, request);
      return claimTicket(services, record, {
        claimId: body.claim,
        intent: body.intent,
        actor: principal.name,
      });
    },
  );

  app.post(
    "/v1/autofix/tickets/:ticket/attempts/:number",
    {
      config,
      schema: {
        summary: "For autofix: report on an attempt.",
        params: ticketParams.extend({ number: z.coerce.number().int().min(1) }),
        body: attemptUpdate,
      },
    },
    async (request) => {
      const { agent, ticket } = await reachableTicket(services, request);
      const key = { agent, ticketId: ticket.id, number: request.params.number };
      const attempt = await changeAttempt(services, key, (stored, now) =>
        updateAttempt(stored, request.body, now),
      );
      return { attempt };
    },
  );
}
