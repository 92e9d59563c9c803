import { randomUUID } from "node:crypto";
import { isDeepStrictEqual } from "node:util";
import pLimit from "p-limit";
import { nextChangeAt } from "../../core/decide/gate/decide.ts";
import type { WatchFinding } from "../../core/decide/gate/watch.ts";
import { defaultPolicy, type Policy } from "../../core/decide/policy/policy.ts";
import { type Action, act, revert } from "../../core/decide/rollout/actions.ts";
import { type AgentState, newAgent } from "../../core/decide/rollout/agent.ts";
import type { Change, DecisionContext } from "../../core/decide/rollout/change.ts";
import { GATE_ACTOR } from "../../core/decide/rollout/decision.ts";
import { type Adoption, adopt, declare, release } from "../../core/decide/rollout/declared.ts";
import { checkExpectation, type Expectation } from "../../core/decide/rollout/expectation.ts";
import type { Freeze } from "../../core/decide/rollout/freeze.ts";
import { isInForce, nextFreeze } from "../../core/decide/rollout/freeze.ts";
import { follow, letGo } from "../../core/decide/rollout/outside/follow.ts";
import type { ControllerView } from "../../core/decide/rollout/outside/view.ts";
import { awayTooLongAt, notePods, type PodNews, withPodNews } from "../../core/decide/rollout/pods.ts";
import { readyBy } from "../../core/decide/rollout/react.ts";
import { freezeOn, healthyServer } from "../../core/decide/rollout/read-rollout.ts";
import type { Rollout } from "../../core/decide/rollout/rollout.ts";
import { settle } from "../../core/decide/rollout/settle.ts";
import { endAll, goBack, type NewRollout, retry, start } from "../../core/decide/rollout/start.ts";
import { keep, reactToWatch } from "../../core/decide/rollout/watch.ts";
import type { Variant } from "../../core/decide/split/split.ts";
import type { AuditAction } from "../../core/operate/audit/entry.ts";
import { freezeAuditEntry, requestAuditEntry } from "../../core/operate/audit/requests.ts";
import { Refusal } from "../../core/refusal.ts";
import type { Clock } from "../../core/time/clock.ts";
import { findAgentState, getAgentState } from "../../store/agents.ts";
import { addAuditEntry } from "../../store/audit.ts";
import { batchReads } from "../../store/batch-reads.ts";
import type { StoredDecision } from "../../store/decisions.ts";
import { getRollout, newestRollout } from "../../store/rollouts.ts";
import type { Db, WritableDb } from "../../store/schema.ts";
import { readServerState } from "../../store/server-state.ts";
import type { Store } from "../../store/store.ts";
import { loadWindowState } from "../../store/windows.ts";
import { type FollowUp, saveChange } from "./save.ts";
import { readSnapshots, type Snapshot, takeSnapshot } from "./snapshot.ts";
import type { Target } from "./target.ts";

const COMMITS_AT_ONCE = 2;

export interface ControllerParts {
  store: Store;
  clock: Clock;
  target: Target;
  followUp: FollowUp;
  /** Awaited after the commit, when the decision is already in force. It must not throw. */
  onCommitted(decision: StoredDecision): Promise<void>;
}

export interface Caller {
  actor: string;
  note?: string;
  /** What the caller saw. If that has changed, the request is refused. */
  expect?: Expectation;
}

/** A caller's request. Without an action, it is the server's own, and is left out of the audit log. */
interface Request extends Caller {
  action?: AuditAction;
}

export interface StartRequest extends Omit<NewRollout, "id" | "policy"> {
  baseline?: Variant;
  /** Without one, the agent keeps the policy that it was last given. */
  policy?: Policy;
  /** The variant is the baseline, and the live and queued rollouts are to end. */
  goBack?: boolean;
  /** The caller may name only the policy that the agent has. */
  keepsPolicy?: boolean;
}

/** The rollout that answers a request, and whether the request made it. */
export interface StartResult {
  rolloutId: string;
  created: boolean;
}

export interface Controller {
  start(agent: string, request: StartRequest, caller: Caller): Promise<StartResult>;
  /** Returns the id of the rollout to follow, which after a retry is a new one. */
  act(rolloutId: string, action: Action, caller: Caller, retryPolicy?: Policy): Promise<string>;
  revert(agent: string, caller: Caller): Promise<void>;
  /** Acts on what the watch found in a promoted rollout. */
  reportWatch(rollout: Rollout, finding: WatchFinding): Promise<void>;
  adopt(agent: string, adoption: Adoption, caller: Caller): Promise<void>;
  declare(agent: string, request: Omit<NewRollout, "id">, caller: Caller): Promise<void>;
  release(agent: string, caller: Caller): Promise<void>;
  /**
   * Brings an agent into line with another controller's resource. `seen` is the agent as it was before the resource
   * was read. If it has changed since, the view may be the older of the two, and nothing is done.
   */
  follow(agent: string, seen: AgentState | null, view: ControllerView): Promise<void>;
  letGo(agent: string, isDeleted: boolean, caller: Caller): Promise<void>;
  /** Records what a target has seen of a live rollout's pods, and does what that calls for. */
  notePods(rollout: Rollout, news: PodNews): Promise<void>;
  /** Sets or lifts an agent's own freeze. */
  freeze(agent: string, freeze: Freeze | null, caller: Caller): Promise<void>;
  /** Ends the live and queued rollouts. */
  withdrawCanaries(agent: string, why: string, caller: Caller): Promise<void>;
  /** Applies what the gate and the target call for. Returns when to reconcile again if nothing else happens. */
  reconcile(agent: string): Promise<number>;
}

export function createController({
  store,
  clock,
  target,
  followUp,
  onCommitted,
}: ControllerParts): Controller {
  const readSnapshot = batchReads((names) => store.read((db) => readSnapshots(db, names, clock)));
  // Thousands of steps can fall due together. Limiting their commits leaves the database free for a rollback.
  const limitCommits = pLimit(COMMITS_AT_ONCE);

  const settleChange = (change: Change, { windowState, context }: Snapshot): Change =>
    settle(change, windowState, (agent) => target.report(agent), context);

  /** Reads the agent under its lock, applies a transition, and commits it with its decisions and jobs. */
  const transact = async (
    name: string,
    caller: Request,
    transition: (db: WritableDb, change: Change, context: DecisionContext) => Promise<Change>,
    load: (db: Db) => Promise<AgentState> = (db) => getAgentState(db, name),
  ): Promise<void> => {
    const decisions = await store.transaction([name], async (transaction) => {
      const state = await load(transaction.db);
      const windowState = await loadWindowState(transaction.db, state.live);
      const server = await readServerState(transaction.db, clock.now());
      const before = takeSnapshot(state, windowState, server, caller);
      if (caller.expect) checkExpectation(state, before.reading, caller.expect);
      const change = settleChange(await transition(transaction.db, before.change, before.context), before);
      if (change === before.change) return [];
      const entry = caller.action && requestAuditEntry(caller.action, caller, change.decisions);
      if (entry) await addAuditEntry(transaction.db, entry);
      return saveChange(transaction, change, windowState, followUp);
    });
    for (const decision of decisions) await onCommitted(decision);
  };

  return {
    async start(name: string, request: StartRequest, caller: Caller): Promise<StartResult> {
      const id = randomUUID();
      let rolloutId: string = id;
      const transition = async (db: Db, change: Change, context: DecisionContext): Promise<Change> => {
        const isBaseline = request.canary.id === change.agent.desired.baseline.id;
        const earlier = await newestRollout(db, {
          agent: name,
          canary: request.canary.id,
          phase: isBaseline ? "promoted" : undefined,
        });
        const kept = change.agent.policy ?? defaultPolicy;
        const policy = request.policy ?? kept;
        if (request.keepsPolicy && !isDeepStrictEqual(policy, kept)) {
          throw new Refusal(
            "forbidden",
            `A deployer cannot change the policy of ${name}. Leave --policy off, or have an operator start a rollout with it.`,
          );
        }
        const started = request.goBack
          ? goBack(change, request.canary, earlier, context)
          : start(change, { ...request, id, policy }, earlier, context);
        rolloutId = started.rolloutId;
        return started.change;
      };
      await transact(
        name,
        { ...caller, action: request.goBack ? "abort" : "start" },
        transition,
        async (db) => (await findAgentState(db, name)) ?? firstState(name, request),
      );
      return { rolloutId, created: rolloutId === id };
    },

    async act(rolloutId: string, action: Action, caller: Caller, policy?: Policy): Promise<string> {
      const { agent } = await store.read((db) => getRollout(db, rolloutId));
      const retryId = randomUUID();
      await transact(agent, { ...caller, action }, async (db, change, context) => {
        const rollout = await getRollout(db, rolloutId);
        if (action === "retry") return retry(change, rollout, { id: retryId, policy }, context);
        return action === "keep" ? keep(change, rollout, context) : act(change, rollout, action, context);
      });
      return action === "retry" ? retryId : rolloutId;
    },

    revert: (agent, caller) =>
      transact(agent, { ...caller, action: "revert" }, async (db, change, context) => {
        const canary = change.agent.desired.baseline.id;
        return revert(change, await newestRollout(db, { agent, canary, phase: "promoted" }), context);
      }),

    reportWatch: ({ id, agent }, finding) =>
      transact(agent, { actor: GATE_ACTOR }, async (db, change, context) =>
        reactToWatch(change, await getRollout(db, id), finding, context),
      ),

    adopt: (name, adoption, caller) =>
      transact(
        name,
        caller,
        async (_db, change, context) => adopt(change, adoption, context),
        async (db) => (await findAgentState(db, name)) ?? newAgent(name, { id: adoption.baseline }),
      ),

    declare: (agent, request, caller) =>
      transact(agent, { ...caller, action: "start" }, async (db, change, context) => {
        const earlier = await newestRollout(db, { agent, canary: request.canary.id });
        return declare(change, { ...request, id: randomUUID() }, earlier, context);
      }),

    release: (agent, caller) =>
      transact(agent, { ...caller, action: "abort" }, async (_db, change, context) =>
        release(change, context),
      ),

    async follow(name: string, seen: AgentState | null, view: ControllerView): Promise<void> {
      const caller = { actor: view.kind };
      // Most views hold no news, and the lock is only taken for one that does.
      const trial = seen && takeSnapshot(seen, null, healthyServer(clock.now()), caller);
      if (trial && follow(trial.change, view, null, randomUUID, trial.context) === trial.change) return;
      const fresh = newAgent(name, { id: view.baseline });
      await transact(
        name,
        caller,
        async (db, change, context) => {
          if (!isDeepStrictEqual(change.agent, (seen ?? fresh).agent)) return change;
          const earlier =
            view.canary === null ? null : await newestRollout(db, { agent: name, canary: view.canary });
          return follow(change, view, earlier, randomUUID, context);
        },
        async (db) => (await findAgentState(db, name)) ?? fresh,
      );
    },

    letGo: (agent, isDeleted, caller) =>
      transact(agent, { ...caller, action: "abort" }, async (_db, change, context) =>
        letGo(change, isDeleted, context),
      ),

    async notePods(rollout: Rollout, news: PodNews): Promise<void> {
      if (withPodNews(rollout, news, clock.now()) === rollout) return;
      await transact(rollout.agent, { actor: GATE_ACTOR }, async (_db, change, { now }) =>
        notePods(change, rollout.id, news, now),
      );
    },

    freeze: (agent, freeze, caller) =>
      transact(agent, caller, async (db, change, { now }) => {
        if (!freeze && !isInForce(change.agent.freeze, now)) return change;
        const next = freeze ? nextFreeze(change.agent.freeze, freeze, now) : undefined;
        await addAuditEntry(db, freezeAuditEntry(agent, freeze, caller, now));
        return { ...change, agent: { ...change.agent, freeze: next } };
      }),

    withdrawCanaries: (agent, why, caller) =>
      transact(agent, { ...caller, action: "abort" }, async (_db, change, context) =>
        endAll(change, context, why),
      ),

    async reconcile(name: string): Promise<number> {
      // Nearly every reading changes nothing, so the lock is only taken for one that does.
      const snapshot = await readSnapshot(name);
      if (!snapshot) return Infinity;
      const { change, context } = snapshot;
      const next = settleChange(change, snapshot);
      if (next !== change) {
        const commit = (): Promise<void> =>
          transact(name, { actor: GATE_ACTOR }, async (_db, current) => current);
        const isRollback = next.decisions.some(({ kind }) => kind === "aborted");
        await (isRollback ? commit() : limitCommits(commit));
        return context.now;
      }
      const awayLimit = change.live ? awayTooLongAt(change.live, context) : Infinity;
      return Math.min(nextDeadline(snapshot), awayLimit);
    },
  };
}

function nextDeadline({ change: { agent, live }, reading, context }: Snapshot): number {
  const freeze = freezeOn(agent, context);
  if (freeze) return freeze.until ?? Infinity;
  if (live?.phase === "starting") return readyBy(live, context);
  if (live?.phase !== "testing" || !reading) return Infinity;
  return nextChangeAt(reading, live.policy, context.now);
}

function firstState(name: string, { baseline, canary }: StartRequest): AgentState {
  if (!baseline) {
    throw new Refusal(
      "invalid",
      `baseline: ${name} is a new agent, so name the variant that it runs now (--baseline).`,
    );
  }
  if (baseline.id === canary.id) throw new Refusal("invalid", "canary: must differ from the baseline.");
  return newAgent(name, baseline);
}
