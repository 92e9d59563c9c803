import { z } from "zod";
import type { Attributes } from "../../core/decide/split/audience.ts";
import { assign, type Split, withoutCanary } from "../../core/decide/split/split.ts";
import { identifier } from "../../core/parsing/fields.ts";
import { SECOND } from "../../core/time/duration.ts";
import { agentNames, unknownAgent } from "../../store/agents.ts";
import { readCursor, toPage } from "../../store/page.ts";
import { type App, type Services, visibleAgents } from "../context.ts";
import { agentParams, pageQuery, revertBody } from "../requests.ts";
import { type AgentView, agentView, assignmentView, pageOf, splitView } from "../views/schemas.ts";
import { agentStatus } from "../views/status.ts";

const ATTRIBUTE_PREFIX = "attributes.";

function attributesIn(query: Record<string, unknown>): Attributes {
  const given = Object.entries(query).filter(([key]) => key.startsWith(ATTRIBUTE_PREFIX));
  return Object.fromEntries(given.map(([key, value]) => [key.slice(ATTRIBUTE_PREFIX.length), value]));
}

export function agentRoutes(app: App, services: Services): void {
  const { store, controller, splits } = services;
  const splitOf = async (agent: string, revision = 0, waitSeconds = 0): Promise<Split> => {
    const split = await splits.next(agent, revision, waitSeconds * SECOND);
    if (!split) throw unknownAgent(agent);
    return split;
  };

  app.get(
    "/v1/agents",
    {
      config: { permission: "follow" },
      schema: {
        summary: "List agents by name.",
        querystring: pageQuery.extend({
          search: z.string().max(200).default("").describe("A part of the name."),
        }),
        response: { 200: pageOf(agentView) },
      },
    },
    ({ query, principal }) =>
      store.read(async (db) => {
        const [after = ""] = query.cursor ? readCursor(query.cursor, /^([\w.-]+)$/) : [];
        const names = ((await visibleAgents(db, principal)) ?? (await agentNames(db))).filter(
          (name) => name > after && name.toLowerCase().includes(query.search.trim().toLowerCase()),
        );
        const { items, next } = toPage(names, query, String, String);
        const views: AgentView[] = [];
        for (const name of items) views.push(await agentStatus(db, name, services));
        return { items: views, next };
      }),
  );

  app.get(
    "/v1/agents/:agent",
    {
      config: { permission: "follow" },
      schema: { summary: "Get an agent.", params: agentParams, response: { 200: agentView } },
    },
    ({ params }) => store.read((db) => agentStatus(db, params.agent, services)),
  );

  app.post(
    "/v1/agents/:agent/revert",
    {
      config: { permission: "operate" },
      schema: {
        summary: "Go back to the previous baseline at once, ending any live or queued rollout.",
        params: agentParams,
        body: revertBody,
        response: { 200: agentView },
      },
    },
    async ({ params, body, principal }) => {
      await controller.revert(params.agent, {
        actor: principal.name,
        note: body?.note,
        expect: body?.expect,
      });
      return store.read((db) => agentStatus(db, params.agent, services));
    },
  );

  app.get(
    "/v1/agents/:agent/assignment",
    {
      config: { permission: "assign" },
      schema: {
        summary: "Get the variant that serves a subject. Give its attributes as attributes.NAME=VALUE.",
        params: agentParams,
        querystring: z.looseObject({ subject: identifier }),
        response: { 200: assignmentView },
      },
    },
    async ({ params, query }) => assign(await splitOf(params.agent), query.subject, attributesIn(query)),
  );

  app.get(
    "/v1/agents/:agent/split",
    {
      config: { permission: "assign" },
      schema: {
        summary: "Get the split, or wait for it to change.",
        params: agentParams,
        querystring: z.object({
          revision: z.coerce.number().int().min(0).optional().describe("The revision that the caller has."),
          wait: z.coerce.number().min(0).max(60).optional().describe("Seconds to wait for another revision."),
          knows: z.string().max(200).default("").describe("With audience, the caller applies those rules."),
        }),
        response: { 200: splitView },
      },
    },
    async ({ params, query }) => {
      const split = await splitOf(params.agent, query.revision, query.wait);
      // A caller that does not know the rules would give the canary to subjects that must never get it.
      return split.audience && !query.knows.split(",").includes("audience") ? withoutCanary(split) : split;
    },
  );
}
