import type { Reason } from "../gate/reason.ts";
import type { Change, DecisionContext } from "./change.ts";
import { inPhase, recordDecision, serveSplitNow } from "./change.ts";
import { FROZEN } from "./freeze.ts";
import { freezeOn } from "./read-rollout.ts";
import { describeStep, type Rollout } from "./rollout.ts";
import { awaitApproval, enterStep, needsApproval } from "./steps.ts";

/** A pause keeps the weight, so it takes back a step that the target has not applied yet. `why` ends its message. */
export function pause(
  change: Change,
  rollout: Rollout,
  context: DecisionContext,
  { code, why }: { code: "paused" | "frozen"; why: string },
): Change {
  const reason: Reason = { code, message: `${rollout.canary.id} paused ${describeStep(rollout)}${why}.` };
  const step = rollout.windows.at(-1)?.step ?? 1;
  const pausedMs = pausedUntilNow(rollout, context.now);
  const takenBack = rollout.phase === "starting" && { takenBackStep: rollout.step };
  const paused = inPhase({ ...rollout, ...takenBack, step, pausedMs }, "paused", reason, context.now);
  const next = recordDecision(change, paused, context, "paused");
  return rollout.phase === "starting" ? serveSplitNow(next, change.agent.served) : next;
}

/** Hands the rollout back to the gate, which reads the window again: an approval is no substitute for evidence. */
export function proceed(
  change: Change,
  rollout: Rollout,
  context: DecisionContext,
  kind: "resumed" | "approved",
  why: string,
): Change {
  const reason: Reason = { code: kind, message: `${rollout.canary.id} ${kind}${why}.` };
  if (rollout.windows.length > 0) {
    const pausedMs = pausedUntilNow(rollout, context.now);
    const testing = inPhase({ ...rollout, pausedMs }, "testing", reason, context.now);
    return recordDecision(change, testing, context, kind);
  }
  return needsApproval(rollout, 1)
    ? awaitApproval(change, rollout, 1, context)
    : enterStep(change, rollout, context, { step: 1, kind, reason });
}

function pausedUntilNow({ phase, pausedMs, since }: Rollout, now: number): number {
  return phase === "paused" ? pausedMs + now - since : pausedMs;
}

export function isFrozen({ phase, reason }: Pick<Rollout, "phase" | "reason">): boolean {
  return phase === "paused" && reason.code === FROZEN;
}

/** A freeze pauses the live rollout, which stops its deadlines, and its end resumes it. Any other pause stands. */
export function followFreeze(change: Change, context: DecisionContext): Change {
  const { live } = change;
  if (!live) return change;
  const freeze = freezeOn(change.agent, context);
  if (freeze && live.phase !== "paused") {
    const cause = { code: FROZEN, why: `, since ${live.agent} is frozen` } as const;
    return pause(change, live, { ...context, actor: freeze.by, note: freeze.note }, cause);
  }
  if (!freeze && isFrozen(live))
    return proceed(change, live, context, "resumed", ", since the freeze is over");
  return change;
}
