import { z } from "zod";
import type { Freeze } from "../../core/decide/rollout/freeze.ts";
import { isInForce } from "../../core/decide/rollout/freeze.ts";
import { Refusal } from "../../core/refusal.ts";
import { DAY, DURATION, toIso, toMs } from "../../core/time/duration.ts";
import { freezeAll } from "../../engine/controller/freeze-all.ts";
import { storedFreezeOfAll } from "../../store/server-state.ts";
import type { Principal } from "../access.ts";
import { requireEveryAgent } from "../access.ts";
import type { App, Services } from "../context.ts";
import { agentParams, freezeBody, noteBody } from "../requests.ts";
import { viewFreeze } from "../views/records.ts";
import type { AgentView } from "../views/schemas.ts";
import { agentView, freezeView } from "../views/schemas.ts";
import { agentStatus } from "../views/status.ts";

const freezeOfAllView = z.object({ freeze: freezeView.nullable() });
export type FreezeOfAllView = z.infer<typeof freezeOfAllView>;

export function freezeRoutes(app: App, services: Services): void {
  const { store, clock, controller } = services;
  const config = { permission: "operate" } as const;

  const newFreeze = ({ name }: Principal, { note, until }: z.infer<typeof freezeBody>): Freeze => {
    const since = clock.now();
    if (until === undefined) return { by: name, note, since, until: null };
    const end = DURATION.test(until) ? since + toMs(until) : Date.parse(until);
    if (end <= since) throw new Refusal("invalid", `until: ${toIso(end)} has passed. Nothing changed.`);
    if (end > since + 365 * DAY)
      throw new Refusal("invalid", "until: must be within a year. Leave it out for no end.");
    return { by: name, note, since, until: end };
  };
  const viewFreezeOfAll = async (): Promise<FreezeOfAllView> => {
    const freeze = await store.read(storedFreezeOfAll.get);
    return { freeze: isInForce(freeze, clock.now()) ? viewFreeze(freeze) : null };
  };
  const viewAgent = (agent: string): Promise<AgentView> =>
    store.read((db) => agentStatus(db, agent, services));

  const ofAll = { response: { 200: freezeOfAllView } };
  app.get(
    "/v1/freeze",
    {
      config: { permission: "follow" },
      schema: { summary: "The freeze of all agents, if there is one.", ...ofAll },
    },
    viewFreezeOfAll,
  );

  app.post(
    "/v1/freeze",
    {
      config,
      schema: {
        summary: "Freeze all agents: nothing starts or climbs, and rollbacks still happen.",
        body: freezeBody,
        ...ofAll,
      },
    },
    async ({ body, principal }) => {
      requireEveryAgent(principal, "This freezes");
      await freezeAll(services, newFreeze(principal, body), { actor: principal.name, note: body.note });
      return viewFreezeOfAll();
    },
  );

  app.post(
    "/v1/unfreeze",
    {
      config,
      schema: {
        summary: "Lift the freeze of all agents. An agent's own freeze stays.",
        body: noteBody,
        ...ofAll,
      },
    },
    async ({ body, principal }) => {
      requireEveryAgent(principal, "This unfreezes");
      await freezeAll(services, null, { actor: principal.name, note: body?.note });
      return viewFreezeOfAll();
    },
  );

  const ofOne = { params: agentParams, response: { 200: agentView } };
  app.post(
    "/v1/agents/:agent/freeze",
    { config, schema: { summary: "Freeze one agent.", body: freezeBody, ...ofOne } },
    async ({ params, body, principal }) => {
      await controller.freeze(params.agent, newFreeze(principal, body), {
        actor: principal.name,
        note: body.note,
      });
      return viewAgent(params.agent);
    },
  );

  app.post(
    "/v1/agents/:agent/unfreeze",
    { config, schema: { summary: "Lift an agent's own freeze.", body: noteBody, ...ofOne } },
    async ({ params, body, principal }) => {
      await controller.freeze(params.agent, null, { actor: principal.name, note: body?.note });
      return viewAgent(params.agent);
    },
  );
}
