import { Refusal } from "../../refusal.ts";
import type { Reason } from "../gate/reason.ts";
import type { WatchFinding } from "../gate/watch.ts";
import { revert } from "./actions.ts";
import type { Agent } from "./agent.ts";
import { type Change, type DecisionContext, recordDecision } from "./change.ts";
import type { Rollout } from "./rollout.ts";

/** A promoted variant is watched until its time is up, its fall has been reported, or it is no longer the baseline. */
export function isWatchedNow(rollout: Rollout, agent: Agent, now: number): boolean {
  const isBaseline = agent.desired.baseline.id === rollout.canary.id;
  return rollout.phase === "promoted" && isBaseline && now < (rollout.watchUntil ?? 0);
}

/** Whether the watch has yet to report a finding of this kind. */
export function isNews({ announced }: Rollout, { kind }: WatchFinding): boolean {
  return !announced.includes(kind);
}

/** Reports each kind of finding once. A fall ends the watch, and brings the previous baseline back if the policy says so. */
export function reactToWatch(
  change: Change,
  watched: Rollout,
  finding: WatchFinding,
  context: DecisionContext,
): Change {
  if (!isWatchedNow(watched, change.agent, context.now) || !isNews(watched, finding)) return change;
  const { kind, message } = finding;
  const rollout = { ...watched, announced: [...watched.announced, kind] };
  const { canary, policy } = rollout;
  if (kind === "nothing-to-compare") {
    const reason: Reason = {
      code: kind,
      message: `${canary.id} is not being watched for a fall in its scores. ${message}`,
    };
    return recordDecision(change, { ...rollout, watchNote: message }, context, "unwatched", reason);
  }
  if (kind === "fall" && policy.watch.action === "revert" && change.agent.previousBaseline)
    return revert(change, rollout, context, message);
  const reason: Reason = {
    code: "watch",
    message: `${canary.id} has got much worse since its promotion. ${message}`,
  };
  const watchUntil = kind === "fall" ? null : rollout.watchUntil;
  return recordDecision(change, { ...rollout, reason, watchUntil }, context, "regressed");
}

/** Whether the watch has found a promoted variant much worse, and nobody has reverted or kept it. */
export function hasRegressed({ phase, reason }: Rollout): boolean {
  return phase === "promoted" && reason.code === "watch";
}

/** A person keeps a baseline that has regressed. It then no longer asks for attention. */
export function keep(change: Change, rollout: Rollout, context: DecisionContext): Change {
  const { canary } = rollout;
  if (!hasRegressed(rollout) || change.agent.desired.baseline.id !== canary.id) {
    throw new Refusal(
      "conflict",
      `Nothing to keep: ${canary.id} is not a baseline that has regressed. Nothing changed.`,
    );
  }
  if (!context.note)
    throw new Refusal("invalid", "keep overrules the watch, so it needs a note that says why.");
  const reason: Reason = {
    code: "kept",
    message: `${canary.id} was kept by ${context.actor}. ${rollout.reason.message}`,
  };
  return recordDecision(change, { ...rollout, reason }, context, "approved");
}
