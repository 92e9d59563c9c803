import type { Agent } from "../core/decide/rollout/agent.ts";
import {
  type AttentionItem,
  inOrderOfAttention,
  ROLLBACK_SHOWN_MS,
  wantsLook,
  whyLiveRolloutWaits,
} from "../core/decide/rollout/attention.ts";
import { currentReason } from "../core/decide/rollout/current-reason.ts";
import { isInForce } from "../core/decide/rollout/freeze.ts";
import { readRollout, type ServerState } from "../core/decide/rollout/read-rollout.ts";
import type { Rollout } from "../core/decide/rollout/rollout.ts";
import { describeStep } from "../core/decide/rollout/rollout.ts";
import { hasRegressed } from "../core/decide/rollout/watch.ts";
import { trafficWarning } from "../core/decide/rollout/withdrawal.ts";
import { groupBy } from "../core/measure/health/health.ts";
import { inBatches } from "../core/time/slices.ts";
import { agentNames, findAgentStates } from "../store/agents.ts";
import { agentsThatRegressed, rollbacksSince } from "../store/decisions.ts";
import { listRollouts, newestRollout } from "../store/rollouts.ts";
import type { Db } from "../store/schema.ts";
import { loadWindowStates } from "../store/windows.ts";

const ROLLBACKS_READ = 2000;
const AGENTS_IN_READ = 100;

export interface Attention {
  items: AttentionItem[];
  /** Those that have a freeze of their own. */
  frozenAgents: string[];
}

/** What needs a person now, among some agents or all. The dashboard and the pager both go by this. */
export async function findAttention(db: Db, server: ServerState, among?: string[]): Promise<Attention> {
  const rollbacks = await rollbacksSince(db, server.now - ROLLBACK_SHOWN_MS, among, ROLLBACKS_READ);
  const rollbacksByAgent = groupBy(rollbacks, ({ agent }) => agent);
  const everRegressed = new Set(await agentsThatRegressed(db));
  const items: AttentionItem[] = [];
  const frozenAgents: string[] = [];
  for (const names of inBatches(among ?? (await agentNames(db)), AGENTS_IN_READ)) {
    const states = [...(await findAgentStates(db, names)).values()];
    const liveRollouts = states.flatMap(({ live }) => live ?? []);
    items.push(...(await waitingRollouts(db, liveRollouts, server)));
    for (const state of states) {
      const { agent } = state;
      items.push(...(await canariesNotWithdrawn(db, agent)));
      if (everRegressed.has(agent.name)) items.push(...(await regressedBaseline(db, agent)));
      for (const rollout of rollbacksByAgent.get(agent.name) ?? []) {
        if (wantsLook(rollout, state))
          items.push({ rollout, cause: "rolled-back", message: rollout.reason.message });
      }
      if (isInForce(agent.freeze, server.now)) frozenAgents.push(agent.name);
    }
  }
  return { items: inOrderOfAttention(items), frozenAgents: frozenAgents.sort() };
}

async function waitingRollouts(db: Db, live: Rollout[], server: ServerState): Promise<AttentionItem[]> {
  const mayBeHeld = live.filter(({ phase, announced }) => phase === "testing" && announced.length > 0);
  const windowStates = await loadWindowStates(db, mayBeHeld);
  return live.flatMap((rollout) => {
    const reading = readRollout(rollout, windowStates.get(rollout.id) ?? null, server);
    const reason = currentReason(rollout, reading, null, server.now);
    const cause = whyLiveRolloutWaits(rollout, reason);
    if (!cause) return [];
    const opening = reading ? `${rollout.canary.id} is ${cause} ${describeStep(rollout)}. ` : "";
    return { rollout, cause, message: opening + reason.message };
  });
}

/** The ended canaries that may still have traffic, however long ago they ended. */
async function canariesNotWithdrawn(db: Db, agent: Agent): Promise<AttentionItem[]> {
  if (agent.appliedRevision >= agent.served.revision) return [];
  const { items } = await listRollouts(db, { agent: agent.name }, { limit: 10 });
  return items.flatMap((rollout) => {
    const message = trafficWarning(rollout, agent);
    return message === null ? [] : { rollout, cause: "not-withdrawn", message };
  });
}

async function regressedBaseline(db: Db, { name, desired }: Agent): Promise<AttentionItem[]> {
  const rollout = await newestRollout(db, { agent: name, canary: desired.baseline.id, phase: "promoted" });
  if (!rollout || !hasRegressed(rollout)) return [];
  return [{ rollout, cause: "regressed", message: rollout.reason.message }];
}
