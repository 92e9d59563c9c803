import { DAY } from "../../time/duration.ts";
import type { Reason } from "../gate/reason.ts";
import type { AgentState } from "./agent.ts";
import { awaitsApproval, type Rollout } from "./rollout.ts";

/**
 * Why a rollout needs a person, the most pressing first. The first two are harming users, and the next four
 * cannot go on. Those six last until they are dealt with.
 */
export const ATTENTION_CAUSES = [
  "not-withdrawn",
  "regressed",
  "awaiting-approval",
  "held",
  "stalled",
  "paused",
  "rolled-back",
] as const;
export type AttentionCause = (typeof ATTENTION_CAUSES)[number];

/** A rollback asks for a look for this long. */
export const ROLLBACK_SHOWN_MS = DAY;

export interface AttentionItem {
  rollout: Rollout;
  cause: AttentionCause;
  message: string;
}

/** Why a live rollout cannot go on until a person acts or mends something, if it cannot. */
export function whyLiveRolloutWaits(rollout: Rollout, reasonNow: Reason): AttentionCause | null {
  if (awaitsApproval(rollout)) return "awaiting-approval";
  if (rollout.phase === "paused") return rollout.reason.code === "paused" ? "paused" : null;
  // A hold is announced once in a window. The stored reason does not say that it has come back.
  if (rollout.phase !== "testing" || !rollout.announced.includes(reasonNow.code)) return null;
  return reasonNow.code === "stalled" ? "stalled" : "held";
}

/**
 * Whether a recent rollback still wants a look. It does not if a person caused it, or has tried the same variant
 * again. Another variant starting settles nothing: it may only have been next in the queue.
 */
export function wantsLook(rollout: Rollout, { agent, live, queued }: AgentState): boolean {
  const inUse = [agent.desired.baseline, live?.canary, queued?.canary];
  return rollout.reason.code !== "manual" && !inUse.some((variant) => variant?.id === rollout.canary.id);
}

/** Each rollout once, under its most pressing cause. Within a cause, the newest comes first. */
export function inOrderOfAttention(items: AttentionItem[]): AttentionItem[] {
  const rank = ({ cause }: AttentionItem): number => ATTENTION_CAUSES.indexOf(cause);
  const sorted = items.toSorted(
    (left, right) => rank(left) - rank(right) || right.rollout.since - left.rollout.since,
  );
  const byRollout = new Map<string, AttentionItem>();
  for (const item of sorted) if (!byRollout.has(item.rollout.id)) byRollout.set(item.rollout.id, item);
  return [...byRollout.values()];
}
