import type { Reason } from "../gate/reason.ts";
import type { Split } from "../split/split.ts";
import type { AgentState } from "./agent.ts";
import type { Decision, DecisionKind, WindowNumbers } from "./decision.ts";
import type { ServerState } from "./read-rollout.ts";
import { hasEnded, isLive, type Phase, type Rollout } from "./rollout.ts";

/** An agent's state partway through a transition, with what is to be stored. Transitions return new ones. */
export interface Change extends AgentState {
  /** Every rollout that differs from the stored one, in the order in which they first changed. */
  touched: Rollout[];
  decisions: Decision[];
}

/** Who is making a change, when, and on what evidence. */
export interface DecisionContext extends ServerState {
  actor: string;
  note: string | null;
  /** The live rollout's open window, as it stood before the change. */
  evidence: { rolloutId: string; numbers: WindowNumbers } | null;
}

export function unchanged(state: AgentState): Change {
  return { ...state, touched: [], decisions: [] };
}

export function inPhase(rollout: Rollout, phase: Phase, reason: Reason, now: number): Rollout {
  return { ...rollout, phase, reason, since: now, tripped: phase === "paused" ? rollout.tripped : [] };
}

/** Files a rollout's new state as live, queued or ended, by its phase. */
export function withRollout(change: Change, rollout: Rollout): Change {
  const unlessSame = (current: Rollout | null): Rollout | null =>
    current?.id === rollout.id ? null : current;
  const isTouched = change.touched.some(({ id }) => id === rollout.id);
  return {
    ...change,
    live: isLive(rollout) ? rollout : unlessSame(change.live),
    queued: !isLive(rollout) && !hasEnded(rollout) ? rollout : unlessSame(change.queued),
    touched: isTouched
      ? change.touched.map((one) => (one.id === rollout.id ? rollout : one))
      : [...change.touched, rollout],
  };
}

/** Files a rollout's new state, and records the decision that led there. */
export function recordDecision(
  change: Change,
  rollout: Rollout,
  context: DecisionContext,
  kind: DecisionKind,
  reason: Reason = rollout.reason,
): Change {
  const { now, actor, note, evidence } = context;
  const decision = {
    agent: rollout.agent,
    rolloutId: rollout.id,
    at: now,
    kind,
    actor,
    note,
    reason,
    step: rollout.step,
    weight: rollout.weight,
    numbers: evidence?.rolloutId === rollout.id ? evidence.numbers : null,
  };
  return { ...withRollout(change, rollout), decisions: [...change.decisions, decision] };
}

/** Asks the target for a split. Clients get it once it is applied. */
export function requestSplit(change: Change, split: Omit<Split, "revision">): Change {
  const desired = { ...split, revision: change.agent.desired.revision + 1 };
  return { ...change, agent: { ...change.agent, desired, targetNote: null } };
}

/** Gives clients a split at once, without waiting for the target. Only for a split that moves no user onto a canary. */
export function serveSplitNow(change: Change, split: Omit<Split, "revision">): Change {
  const next = requestSplit(change, split);
  return { ...next, agent: { ...next.agent, served: next.agent.desired } };
}
