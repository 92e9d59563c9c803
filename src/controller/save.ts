import { type Ledger, openLedger } from "../evidence/ledger.ts";
import { saveLedgers } from "../evidence/windows.ts";
import type { Reading } from "../gate/decide.ts";
import type { Agent } from "../rollout/agent.ts";
import type { Change } from "../rollout/change.ts";
import type { Rollout } from "../rollout/rollout.ts";
import { saveAgent } from "../store/agents.ts";
import { addDecision, type StoredDecision } from "../store/decisions.ts";
import { saveRollout } from "../store/rollouts.ts";
import type { Transaction } from "../store/store.ts";

/** A decision that is being committed, with its rollout as the whole change leaves it. */
export interface Decided {
  decision: StoredDecision;
  rollout: Rollout;
  agent: Agent;
  /** The window that the decision's numbers come from. */
  reading: Reading | null;
}

/** Adds what must follow from a decision, such as its jobs, to the decision's own transaction. */
export type FollowUp = (transaction: Transaction, decided: Decided) => Promise<void>;

export async function save(
  transaction: Transaction,
  change: Change,
  { ledger, reading }: { ledger: Ledger | null; reading: Reading | null },
  followUp: FollowUp,
): Promise<StoredDecision[]> {
  const { db } = transaction;
  await saveAgent(db, change.agent);
  // The database allows an agent one live rollout, so the one that ends makes room first.
  const isLast = ({ id }: Rollout): number => Number(id === change.live?.id);
  for (const rollout of change.touched.toSorted((left, right) => isLast(left) - isLast(right))) {
    await saveRollout(db, rollout);
  }
  const stored: StoredDecision[] = [];
  for (const made of change.decisions) {
    const decision = await addDecision(db, made);
    const rollout = change.touched.find(({ id }) => id === made.rolloutId) as Rollout;
    if (made.kind === "applied") await saveLedgers(db, [openLedger(rollout.id, made.step, ledger)]);
    await followUp(transaction, { decision, rollout, agent: change.agent, reading: made.numbers && reading });
    stored.push(decision);
  }
  transaction.signal({ topic: "agent", agent: change.agent.name });
  return stored;
}
