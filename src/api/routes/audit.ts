import { z } from "zod";
import { AUDIT_ACTIONS } from "../../core/operate/audit/entry.ts";
import { agentName } from "../../core/parsing/fields.ts";
import { toIso } from "../../core/time/duration.ts";
import { auditedAgents, listAudit } from "../../store/audit.ts";
import { requireAgent } from "../access.ts";
import type { App, Services } from "../context.ts";
import { pageQuery } from "../requests.ts";
import { pageOf } from "../views/schemas.ts";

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
        }),
        response: { 200: pageOf(auditEntryView) },
      },
    },
    ({ query, principal }) =>
      store.read(async (db) => {
        if (query.agent) requireAgent(principal, query.agent);
        const { reaches } = principal;
        const among = reaches ? (await auditedAgents(db)).filter((agent) => reaches(agent)) : undefined;
        const { items, next } = await listAudit(db, { ...query, among }, query);
        return { items: items.map((entry) => ({ ...entry, at: toIso(entry.at) })), next };
      }),
  );
}
