import { z } from "zod";
import { testedSteps } from "../../../core/decide/policy/ladder.ts";
import type { AgentState } from "../../../core/decide/rollout/agent.ts";
import { outsideDriverOf } from "../../../core/decide/rollout/driver.ts";
import { mayGoOn, mustAbort } from "../../../core/decide/rollout/outside/instruction.ts";
import { freezeOn, type ServerState } from "../../../core/decide/rollout/read-rollout.ts";
import { Refusal } from "../../../core/refusal.ts";
import { findAgentState } from "../../../store/agents.ts";
import { readServerState } from "../../../store/server-state.ts";
import type { EndpointReply, HttpEndpoint } from "../../endpoint.ts";
import type { ServerParts } from "../../server-parts.ts";
import type { KubeApi } from "../api.ts";
import { FLAGGER_CANARY } from "../kinds.ts";
import { agentOf } from "../resource.ts";
import { type FlaggerCanary, HOOK_TYPES, type HookType, hookPath } from "./canary.ts";
import { checksumOf } from "./checksum.ts";
import { readFlaggerCanary, repeatsBaseline } from "./read-canary.ts";

const MAX_BODY_BYTES = 64_000;

const name = z.string().regex(/^[a-z0-9.-]{1,253}$/);
const hookPayload = z.object({ name, namespace: name, checksum: z.string().max(64) });
type HookPayload = z.output<typeof hookPayload>;

const SUMMARIES: Record<HookType, string> = {
  "confirm-traffic-increase": "Flagger's webhook: 200 if the canary may get more traffic, and else 409",
  "confirm-promotion": "Flagger's webhook: 200 if the canary may be promoted, and else 409",
  rollback: "Flagger's webhook: 200 if the canary must be rolled back, and else 409",
};

/**
 * Flagger can send no header, and a token in its metadata would be there for all to read. So the hooks take none:
 * they change nothing, and say only yes or no, to a caller who knows the variant's checksum.
 */
export function flaggerHooks(currentApi: () => KubeApi | undefined): HttpEndpoint[] {
  return HOOK_TYPES.map((type) => ({
    path: hookPath(type),
    summary: SUMMARIES[type],
    permission: "signed",
    async handle({ body }, parts): Promise<EndpointReply> {
      const payload = readPayload(body);
      const api = currentApi();
      const isYes = api !== undefined && (await answer(api, parts, type, payload));
      return { status: isYes ? 200 : 409, body: { answer: isYes ? "yes" : "no" } };
    },
  }));
}

function readPayload(body: Buffer): HookPayload {
  if (body.length > MAX_BODY_BYTES)
    throw new Refusal("invalid", `A hook's body has ${MAX_BODY_BYTES} bytes at most.`);
  try {
    return hookPayload.parse(JSON.parse(body.toString()));
  } catch {
    throw new Refusal(
      "invalid",
      "A hook's body is JSON with a name, a namespace and a checksum, as Flagger sends it.",
    );
  }
}

async function answer(
  api: KubeApi,
  { store, clock }: ServerParts,
  type: HookType,
  payload: HookPayload,
): Promise<boolean> {
  const [state, server] = await store.read(
    async (db) =>
      [await findAgentState(db, agentOf(payload)), await readServerState(db, clock.now())] as const,
  );
  const driver = outsideDriverOf(state?.agent);
  if (!state || driver?.checksum !== payload.checksum) return false;
  // A hook names no weight. If that came from a watch which lags, one yes could be given twice, and skip a step.
  const resource = await api.find<FlaggerCanary>(FLAGGER_CANARY, payload.namespace, payload.name);
  if (!resource || resource.metadata.uid !== driver.uid || checksumOf(resource) !== payload.checksum)
    return false;
  return decideHook(type, resource, state, server);
}

function decideHook(
  type: HookType,
  resource: FlaggerCanary,
  state: AgentState,
  server: ServerState,
): boolean {
  const { view } = readFlaggerCanary(resource, state);
  if (!view) return false;
  if (type === "rollback") return mustAbort(state, view);
  if (repeatsBaseline(resource, state)) return !freezeOn(state.agent, server);
  const { live } = state;
  if (!live || !mayGoOn(state, view, server)) return false;
  return type === "confirm-traffic-increase" || live.step > testedSteps(live.policy).length;
}
