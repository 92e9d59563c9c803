import type { Agent } from "../../core/decide/rollout/agent.ts";
import type { Split } from "../../core/decide/split/split.ts";
import type { Routing } from "./route/http-route.ts";

// Going up, pods come first and then the weight. Going down, the weight comes first, then a drain, then the pods.

export interface Capacity {
  /** The baseline's size. */
  replicas: number;
  /** A variant's pods that can take requests. */
  ready(variant: string): number;
  /** Set while its crashes or the policies cannot be read, so the canary keeps the step that it has. */
  holdsCanary?: boolean;
}

function toRouting({ revision, baseline, canary, weight }: Split): Routing {
  return { revision, baseline: baseline.id, canary: canary?.id ?? null, weight };
}

export function shareOf(replicas: number, weight: number): number {
  return Math.ceil((replicas * weight) / 100 - 1e-9);
}

/** What the route should say now, given what it says. Null while nothing is ready for a first route. */
export function chooseRouting(
  agent: Agent,
  current: Routing | null,
  { replicas, ready, holdsCanary }: Capacity,
): Routing | null {
  const desired = toRouting(agent.desired);
  const served = toRouting(agent.served);
  const { baseline } = served;
  if (!current && agent.appliedRevision === 0 && ready(baseline) < replicas) return null;

  // After a revert the old baseline has no pods yet. A faulty variant is better than none, but a withdrawn canary goes now.
  const baselineHasTraffic =
    !current || current.baseline === baseline || (current.canary === baseline && current.weight === 100);
  if (!baselineHasTraffic && ready(baseline) < Math.min(replicas, Math.max(1, ready(current.baseline)))) {
    return { ...current, canary: null, weight: 0 };
  }
  const hasCapacity =
    !desired.canary || (!holdsCanary && ready(desired.canary) >= shareOf(replicas, desired.weight));
  if (hasCapacity || current?.revision === desired.revision) return desired;
  // The revision never goes down.
  return current && current.revision > served.revision ? current : served;
}

/**
 * Whether the baseline should take the canary's traffic for now: from when the canary has no pod until it has its
 * share again. With no pod of the baseline's either, moving the traffic would not help.
 */
export function lacksPods(wanted: Routing, current: Routing | null, { replicas, ready }: Capacity): boolean {
  if (!wanted.canary || wanted.weight === 0) return false;
  const isAway = current?.canary === wanted.canary && current.weight === 0;
  if (ready(wanted.baseline) === 0) return isAway && ready(wanted.canary) === 0;
  return ready(wanted.canary) < (isAway ? shareOf(replicas, wanted.weight) : 1);
}

/** The pods that each variant should have. One that is left out is to be removed. */
export function chooseSizes(
  agent: Agent,
  routing: Routing | null,
  replicas: number,
  /** The sizes now, while requests under way may still need those pods. */
  draining: Map<string, number> | null,
): Map<string, number> {
  const sizes = new Map(draining);
  const splits = [toRouting(agent.desired), ...(routing ? [routing] : [])];
  for (const { canary, weight } of splits) {
    if (canary) sizes.set(canary, Math.max(sizes.get(canary) ?? 0, shareOf(replicas, weight)));
  }
  for (const { baseline } of splits) sizes.set(baseline, replicas);
  return sizes;
}
