import type { GateReading } from "../gate/decide.ts";
import type { Agent } from "./agent.ts";
import type { Change, DecisionContext } from "./change.ts";
import { GATE_ACTOR } from "./decision.ts";
import { followFreeze } from "./pause.ts";
import { abortIfAwayTooLong } from "./pods.ts";
import { reactToGate, reactToTarget, type TargetReport } from "./react.ts";
import { readRollout } from "./read-rollout.ts";
import type { Rollout } from "./rollout.ts";
import { beginQueued } from "./steps.ts";
import type { WindowState } from "./window-state.ts";

export function evidenceOf(
  rollout: Rollout | null,
  reading: GateReading | null,
): DecisionContext["evidence"] {
  if (!rollout || !reading) return null;
  return { rolloutId: rollout.id, numbers: { step: reading.window.step, ...reading.comparison } };
}

/**
 * Follows the freeze, the gate, the queue and the target until nothing more changes. What follows straight from
 * a person's request, such as the split that it asked for being applied, is recorded with that person as its actor.
 */
export function settle(
  change: Change,
  windowState: WindowState | null,
  report: (agent: Agent) => TargetReport,
  context: DecisionContext,
): Change {
  const afterFreeze = followFreeze(change, context);
  if (afterFreeze !== change) return settle(afterFreeze, windowState, report, context);

  const { live } = change;
  const reading = readRollout(live, windowState, context);
  const byGate = { ...context, actor: GATE_ACTOR, note: null };
  const read = live && reading ? reactToGate(change, live, reading, byGate) : change;
  const gated = abortIfAwayTooLong(read, byGate);
  const cause = gated === change ? context : byGate;

  const begun = beginQueued(gated, cause);
  const next = reactToTarget(begun, report(begun.agent), cause);
  return next === change ? change : settle(next, windowState, report, cause);
}
