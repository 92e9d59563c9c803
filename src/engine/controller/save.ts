import { randomUUID } from "node:crypto";
import type { Agent } from "../../core/decide/rollout/agent.ts";
import type { Change } from "../../core/decide/rollout/change.ts";
import { isRegression, type Rollout } from "../../core/decide/rollout/rollout.ts";
import { newWindowState, type WindowState } from "../../core/decide/rollout/window-state.ts";
import { saveAgent } from "../../store/agents.ts";
import { addDecision, type StoredDecision } from "../../store/decisions.ts";
import { saveRollout } from "../../store/rollouts.ts";
import type { Transaction } from "../../store/store.ts";
import { addTicket } from "../../store/tickets.ts";
import { saveWindowStates } from "../../store/windows.ts";

/** A decision that is being committed, with its rollout as the whole change leaves it. */
export interface Decided {
  decision: StoredDecision;
  rollout: Rollout;
  agent: Agent;
  /** Set when the decision is a rollback that blames the canary. */
  ticketId: string | null;
}

/** Adds what must follow from a decision, such as its jobs, to the decision's own transaction. */
export type FollowUp = (transaction: Transaction, decided: Decided) => Promise<void>;

export async function saveChange(
  transaction: Transaction,
  change: Change,
  windowState: WindowState | null,
  followUp: FollowUp,
): Promise<StoredDecision[]> {
  const { db } = transaction;
  await saveAgent(db, change.agent);
  // The database allows an agent one live rollout, so the one that ends is saved first.
  const saveOrder = ({ id }: Rollout): number => Number(id === change.live?.id);
  for (const rollout of change.touched.toSorted((left, right) => saveOrder(left) - saveOrder(right))) {
    await saveRollout(db, rollout);
  }
  const stored: StoredDecision[] = [];
  for (const made of change.decisions) {
    const decision = await addDecision(db, made);
    const rollout = change.touched.find(({ id }) => id === made.rolloutId) as Rollout;
    if (made.kind === "applied")
      await saveWindowStates(db, [newWindowState(rollout, made.step, windowState)]);
    const ticketId = made.kind === "aborted" && isRegression(made.reason) ? randomUUID() : null;
    if (ticketId) await addTicket(db, { id: ticketId, rolloutId: rollout.id, text: null });
    await followUp(transaction, { decision, rollout, agent: change.agent, ticketId });
    stored.push(decision);
  }
  transaction.signal({ topic: "agent", agent: change.agent.name });
  return stored;
}
