import type { AgentState } from "../core/decide/rollout/agent.ts";
import { checkDriverCan } from "../core/decide/rollout/driver.ts";
import { Refusal } from "../core/refusal.ts";
import { commandFor } from "../core/text/command.ts";
import type { Clock } from "../core/time/clock.ts";
import { findAgentState, unknownAgent } from "../store/agents.ts";
import { addAuditEntry } from "../store/audit.ts";
import { deleteAgent, deleteSomeOfAgent, hasRecords } from "../store/remove-agent.ts";
import type { Store } from "../store/store.ts";
import { noteDeletion, TRIAGE_LOCK } from "../store/triage-runs.ts";
import type { Caller } from "./controller/controller.ts";

/**
 * Deletes an agent with all its history, in small transactions. The agent itself goes last, so a removal
 * that is cut short can be run again.
 */
export async function removeAgent(
  { store, clock }: { store: Store; clock: Clock },
  agent: string,
  { actor, note }: Caller,
): Promise<void> {
  const isKnown = await store.read(async (db) => (await findAgentState(db, agent)) ?? hasRecords(db, agent));
  if (!isKnown) throw unknownAgent(agent);
  for (let isDone = false; !isDone; ) {
    isDone = await store.transaction([agent, TRIAGE_LOCK], async ({ db, signal }) => {
      refuseInUse(await findAgentState(db, agent));
      await noteDeletion(db);
      if (await deleteSomeOfAgent(db, agent)) return false;
      await deleteAgent(db, agent);
      const detail = `Removed ${agent}, with its history.`;
      await addAuditEntry(db, {
        at: clock.now(),
        actor,
        action: "remove",
        agent,
        detail,
        note: note || undefined,
      });
      signal({ topic: "agent", agent });
      return true;
    });
  }
}

function refuseInUse(state: AgentState | null): void {
  if (!state) return;
  const { agent, live, queued } = state;
  const unfinished = live ?? queued;
  if (unfinished) {
    const { canary } = unfinished;
    throw new Refusal(
      "conflict",
      `${agent.name} has a ${live ? "live" : "queued"} rollout. End it first: ${commandFor("abort", agent.name, canary.id)}`,
    );
  }
  checkDriverCan(agent, "remove");
}
