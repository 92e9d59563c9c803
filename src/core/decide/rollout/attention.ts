import { DAY } from "../../time/duration.ts";
import type { AgentState } from "./agent.ts";
import type { Rollout } from "./rollout.ts";
import { awaitsApproval } from "./rollout.ts";

/** A rollback or a regression asks for attention for this long. */
export const RECENT_TROUBLE_MS = DAY;

/** Whether a live rollout cannot go on until a person acts, or mends something. */
export function waitsForPerson(rollout: Rollout): boolean {
  const isHeldUp = rollout.phase === "testing" && rollout.announced.includes(rollout.reason.code);
  return isHeldUp || awaitsApproval(rollout);
}

/**
 * Whether a recent rollback or regression still wants a look. It does not if a person caused it, or has tried the
 * same variant again. Another variant starting settles nothing: it may only have been next in the queue.
 */
export function wantsLook(rollout: Rollout, { agent, live, queued }: AgentState): boolean {
  if (rollout.phase === "promoted") return agent.desired.baseline.id === rollout.canary.id;
  const inUse = [agent.desired.baseline, live?.canary, queued?.canary];
  return rollout.reason.code !== "manual" && !inUse.some((variant) => variant?.id === rollout.canary.id);
}
