import { z } from "zod";
import { AUDIT_ACTIONS, type AuditEntry, matchesSearch } from "../../core/operate/audit/entry.ts";
import { agentName, identifier } from "../../core/parsing/fields.ts";
import { toIso } from "../../core/time/duration.ts";
import { auditedAgents, listAudit, searchAudit } from "../../store/audit.ts";
import { requireAgent } from "../access.ts";
import type { App, Services } from "../context.ts";
import { pageQuery } from "../requests.ts";
import { pageOf } from "../views/schemas.ts";

const time = z.iso
  .datetime({ offset: true, error: "must be a time with its zone, such as 2027-01-04T09:00:00Z" })
  .transform(Date.parse)
  .optional();

const auditEntryView = z.object({
  id: z.int(),
  at: z.iso.datetime(),
  actor: z.string(),
  action: z.enum(AUDIT_ACTIONS),
  agent: z.string().nullable(),
  detail: z.string(),
  note: z.string().optional(),
  rolloutId: z.string().optional(),
  interactionId: z.string().optional(),
});

export type AuditEntryView = z.infer<typeof auditEntryView>;

export function auditRoutes(app: App, { store }: Services): void {
  app.get(
    "/v1/audit",
    {
      config: { permission: "operate" },
      schema: {
        summary: "List who did what, newest first.",
        querystring: pageQuery.extend({
          agent: agentName.optional(),
          actor: z
            .string()
            .max(500)
            .regex(/^\P{Cc}+$/u, "must not hold control characters")
            .optional(),
          action: z.enum(AUDIT_ACTIONS).optional(),
          rolloutId: identifier.optional(),
          search: z.string().max(200).default("").describe("Words that must all be in the entry."),
          from: time.describe("The earliest time."),
          to: time.describe("The first time that is too late."),
        }),
        response: { 200: pageOf(auditEntryView) },
      },
    },
    ({ query, principal }) =>
      store.read(async (db) => {
        if (query.agent) requireAgent(principal, query.agent);
        const { reaches } = principal;
        const among = reaches ? (await auditedAgents(db)).filter((agent) => reaches(agent)) : undefined;
        const filter = { ...query, among };
        const { rolloutId, search } = query;
        const isWanted = (entry: AuditEntry): boolean =>
          (!rolloutId || entry.rolloutId === rolloutId) && matchesSearch(entry, search);
        const { items, next } =
          rolloutId || search
            ? await searchAudit(db, filter, query, isWanted)
            : await listAudit(db, filter, query);
        return { items: items.map((entry) => ({ ...entry, at: toIso(entry.at) })), next };
      }),
  );
}
