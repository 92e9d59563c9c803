import { z } from "zod";
import { agentName } from "../../core/parsing/fields.ts";
import { Refusal } from "../../core/refusal.ts";
import { FINDING_STATES } from "../../core/report/findings/finding.ts";
import { loadTicketRecord } from "../../engine/ticket-records.ts";
import { listCases } from "../../store/cases.ts";
import { listTicketOrigins } from "../../store/ticket-origins.ts";
import { keepCases } from "../../triage/keep-cases.ts";
import { type App, reachableTicket, type Services, visibleAgents } from "../context.ts";
import { agentParams, pageQuery, ticketParams } from "../requests.ts";
import { pageOf } from "../views/schemas.ts";
import { caseView, keptCasesView, ticketDetail, ticketView, viewTicket } from "../views/tickets.ts";

/** A case can be as long as a transcript. */
const CASES_IN_PAGE = 100;

export function ticketRoutes(app: App, services: Services): void {
  const { store, clock, audit, settings } = services;

  app.get(
    "/v1/tickets",
    {
      config: { permission: "view" },
      schema: {
        summary: "List tickets: rollbacks, the newest first, and then findings by urgency.",
        querystring: pageQuery.extend({
          agent: agentName.optional(),
          state: z.enum(FINDING_STATES).optional(),
        }),
        response: { 200: pageOf(ticketView) },
      },
    },
    async ({ query, principal }) => {
      const { items, next } = await store.read(async (db) =>
        listTicketOrigins(db, { ...query, among: await visibleAgents(db, principal) }, query),
      );
      const tickets = [];
      for (const origin of items) {
        const record = await store.read((db) => loadTicketRecord(db, origin, services));
        if (record) tickets.push(viewTicket(record));
      }
      return { items: tickets, next };
    },
  );

  app.get(
    "/v1/tickets/:ticket",
    {
      config: { permission: "view" },
      schema: {
        summary: "Get a ticket, with its text.",
        params: ticketParams,
        response: { 200: ticketDetail },
      },
    },
    async (request) => viewTicket(await reachableTicket(services, request)),
  );

  app.post(
    "/v1/tickets/:ticket/cases",
    {
      config: { permission: "operate" },
      schema: {
        summary: "Keep a ticket's worst transcripts as cases to replay.",
        params: ticketParams,
        response: { 200: keptCasesView },
      },
    },
    async (request) =>
      keepCases(services, settings().cases, await reachableTicket(services, request), request.principal.name),
  );

  app.get(
    "/v1/agents/:agent/cases",
    {
      config: { permission: "replay" },
      schema: {
        summary: "List an agent's kept cases, which hold users' words.",
        params: agentParams,
        querystring: pageQuery,
        response: { 200: pageOf(caseView) },
      },
    },
    async ({ params: { agent }, query, principal }) => {
      if (principal.role === "autofix" && !settings().autofix.shareTranscripts)
        throw new Refusal(
          "forbidden",
          "Kept cases hold users' words, so autofix needs autofix.shareTranscripts in the server's config.",
        );
      await audit.recordOnce({
        actor: principal.name,
        action: "read-cases",
        agent,
        detail: "Read the kept cases.",
      });
      const page = { ...query, limit: Math.min(query.limit, CASES_IN_PAGE) };
      return store.read((db) => listCases(db, agent, page, clock.now()));
    },
  );
}
