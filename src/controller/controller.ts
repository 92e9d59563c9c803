import { randomUUID } from "node:crypto";
import { type Ledger, openLedger } from "../evidence/ledger.ts";
import { loadLedger, saveLedger } from "../evidence/windows.ts";
import { nextChangeAt, type Reading } from "../gate/decide.ts";
import { Refusal } from "../input/refusal.ts";
import { type Action, act, revert } from "../rollout/actions.ts";
import { type AgentState, newAgent } from "../rollout/agent.ts";
import { type Change, type Moment, unchanged } from "../rollout/change.ts";
import { GATE } from "../rollout/decision.ts";
import { readyBy } from "../rollout/follow.ts";
import type { Rollout } from "../rollout/rollout.ts";
import { evidenceOf, readRollout, settle } from "../rollout/settle.ts";
import { type NewRollout, retry, start } from "../rollout/start.ts";
import type { Variant } from "../split/split.ts";
import { findAgentState, getAgentState, saveAgent } from "../store/agents.ts";
import { addDecision, type StoredDecision } from "../store/decisions.ts";
import { getRollout, newestRollout, saveRollout } from "../store/rollouts.ts";
import type { Db } from "../store/schema.ts";
import type { Store, Transaction } from "../store/store.ts";
import type { Clock } from "../time/clock.ts";
import type { Target } from "./target.ts";

/** A decision that is being committed, with its rollout as the whole change leaves it. */
export interface Decided {
  decision: StoredDecision;
  rollout: Rollout;
  /** The window that the decision's numbers come from. */
  reading: Reading | null;
}

export interface ControllerParts {
  store: Store;
  clock: Clock;
  target: Target;
  /** Adds what must follow from a decision, such as its jobs, to the decision's own transaction. */
  followUp(transaction: Transaction, decided: Decided): Promise<void>;
  onCommitted(decision: StoredDecision): void;
}

export interface Caller {
  actor: string;
  note?: string;
}

export interface StartRequest extends Omit<NewRollout, "id"> {
  baseline?: Variant;
}

/** The rollout that answers a request, and whether the request made it. */
export interface Answer {
  rolloutId: string;
  created: boolean;
}

export interface Controller {
  start(agent: string, request: StartRequest, caller: Caller): Promise<Answer>;
  /** Returns the id of the rollout to follow, which after a retry is a new one. */
  act(rolloutId: string, action: Action, caller: Caller): Promise<string>;
  revert(agent: string, caller: Caller): Promise<void>;
  /** Applies what the gate and the target call for. Returns when to look again if nothing else happens. */
  reconcile(agent: string): Promise<number>;
}

interface Snapshot {
  change: Change;
  ledger: Ledger | null;
  reading: Reading | null;
  moment: Moment;
}

export function createController({
  store,
  clock,
  target,
  followUp,
  onCommitted,
}: ControllerParts): Controller {
  const snapshot = async (db: Db, state: AgentState, { actor, note }: Caller): Promise<Snapshot> => {
    const ledger = await loadLedger(db, state.live);
    const now = clock.now();
    const reading = readRollout(state.live, ledger, now);
    const moment = { now, actor, note: note || null, evidence: evidenceOf(state.live, reading) };
    return { change: unchanged(state), ledger, reading, moment };
  };

  const settled = (change: Change, { ledger, moment }: Snapshot): Change =>
    settle(change, ledger, (agent) => target.report(agent), moment);

  /** Reads the agent under its lock, applies a transition, and commits it with its decisions and jobs. */
  const transact = async (
    name: string,
    caller: Caller,
    transition: (db: Db, change: Change, moment: Moment) => Promise<Change>,
    load: (db: Db) => Promise<AgentState> = (db) => getAgentState(db, name),
  ): Promise<void> => {
    const decisions = await store.write([name], async (transaction) => {
      const before = await snapshot(transaction.db, await load(transaction.db), caller);
      const change = settled(await transition(transaction.db, before.change, before.moment), before);
      return change === before.change ? [] : save(transaction, change, before, followUp);
    });
    decisions.forEach(onCommitted);
  };

  return {
    async start(name: string, request: StartRequest, caller: Caller): Promise<Answer> {
      const id = randomUUID();
      let rolloutId: string = id;
      const transition = async (db: Db, change: Change, moment: Moment): Promise<Change> => {
        const earlier = await newestRollout(db, { agent: name, canary: request.canary.id });
        const outcome = start(change, { ...request, id }, earlier, moment);
        rolloutId = outcome.rolloutId;
        return outcome.change;
      };
      await transact(
        name,
        caller,
        transition,
        async (db) => (await findAgentState(db, name)) ?? firstState(name, request),
      );
      return { rolloutId, created: rolloutId === id };
    },

    async act(rolloutId: string, action: Action, caller: Caller): Promise<string> {
      const { agent } = await store.read((db) => getRollout(db, rolloutId));
      const retryId = randomUUID();
      await transact(agent, caller, async (db, change, moment) => {
        const rollout = await getRollout(db, rolloutId);
        return action === "retry"
          ? retry(change, rollout, retryId, moment).change
          : act(change, rollout, action, moment);
      });
      return action === "retry" ? retryId : rolloutId;
    },

    revert: (agent, caller) =>
      transact(agent, caller, async (db, change, moment) =>
        revert(change, await newestRollout(db, { agent, canary: change.agent.desired.baseline.id }), moment),
      ),

    async reconcile(name: string): Promise<number> {
      // Nearly every reading changes nothing, so the lock is only taken for one that does.
      const seen = await store.read(async (db) =>
        snapshot(db, await getAgentState(db, name), { actor: GATE }),
      );
      const { change, reading, moment } = seen;
      if (settled(change, seen) !== change) {
        await transact(name, { actor: GATE }, async (_db, current) => current);
        return moment.now;
      }
      if (change.live?.phase === "starting") return readyBy(change.live);
      if (change.live?.phase !== "testing" || !reading) return Infinity;
      return nextChangeAt(reading.window, change.live.policy, moment.now);
    },
  };
}

function firstState(name: string, { baseline, canary }: StartRequest): AgentState {
  if (!baseline) {
    throw new Refusal("invalid", `baseline: ${name} is a new agent, so name the variant that it runs now.`);
  }
  if (baseline.id === canary.id) throw new Refusal("invalid", "canary: must differ from the baseline.");
  return newAgent(name, baseline);
}

async function save(
  transaction: Transaction,
  change: Change,
  { ledger, reading }: Snapshot,
  followUp: ControllerParts["followUp"],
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
    if (made.kind === "applied") await saveLedger(db, openLedger(rollout.id, made.step, ledger));
    await followUp(transaction, { decision, rollout, reading: made.numbers && reading });
    stored.push(decision);
  }
  transaction.signal({ topic: "agent", agent: change.agent.name });
  return stored;
}
