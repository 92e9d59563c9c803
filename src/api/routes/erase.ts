import { z } from "zod";
import { identifier } from "../../core/parsing/fields.ts";
import { section } from "../../core/parsing/issues.ts";
import { Refusal } from "../../core/refusal.ts";
import { eraseSubject } from "../../engine/erase.ts";
import { removeAgent } from "../../engine/remove-agent.ts";
import { addAuditEntry } from "../../store/audit.ts";
import { requireEveryAgent } from "../access.ts";
import type { App, Services } from "../context.ts";
import { agentParams, noteBody } from "../requests.ts";

const STILL_IN_FILES =
  "The subject was erased from the tables, but its words are still in the database's files, which another " +
  "program is reading. The server overwrites them once that has finished. Run this again to make sure.";

const erasureView = z.object({
  agents: z.array(
    z.object({ agent: z.string(), interactions: z.int(), errors: z.int(), transcripts: z.int() }),
  ),
});

export type ErasureView = z.infer<typeof erasureView>;

export function eraseRoutes(app: App, services: Services): void {
  const { store, clock } = services;
  const config = { permission: "operate" } as const;

  app.post(
    "/v1/erasures",
    {
      config,
      schema: {
        summary: "Erase a subject's id, errors and transcripts from every agent. No verdict changes.",
        // In the body, since proxies log URLs.
        body: section({ subject: identifier }),
        response: { 200: erasureView },
      },
    },
    async ({ body, principal }) => {
      requireEveryAgent(principal, "An erasure covers");
      const record = (detail: string): Promise<void> =>
        store.write((db) =>
          addAuditEntry(db, { at: clock.now(), actor: principal.name, action: "erase", agent: null, detail }),
        );
      const { agents, isPurged } = await eraseSubject(services, body.subject).catch(
        async (error: unknown) => {
          await record("Began to erase a subject, and did not finish.");
          throw error;
        },
      );
      const counts = agents.map(({ agent, interactions }) => `${interactions} of ${agent}`).join(", ");
      await record(
        counts
          ? `Erased a subject from these interactions: ${counts}.`
          : "Erased a subject that had no interactions.",
      );
      if (!isPurged) throw new Refusal("conflict", STILL_IN_FILES);
      return { agents };
    },
  );

  app.post(
    "/v1/agents/:agent/remove",
    {
      config,
      schema: {
        summary: "Delete an agent with its history. Refused while it has a live or queued rollout.",
        params: agentParams,
        body: noteBody,
        response: { 200: z.object({ removed: z.string() }) },
      },
    },
    async ({ params, body, principal }) => {
      await removeAgent(services, params.agent, { actor: principal.name, note: body?.note });
      return { removed: params.agent };
    },
  );
}
