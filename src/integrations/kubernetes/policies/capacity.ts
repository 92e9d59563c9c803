import type { Agent } from "../../../core/decide/rollout/agent.ts";
import type { ReconcilePass } from "../pass.ts";
import type { Capacity } from "../plan.ts";
import type { Routing } from "../route/http-route.ts";
import type { OwnedObjects } from "../workloads/owned.ts";
import { copyPolicies } from "./copies.ts";

/** Puts the team's policies on each variant's Service. A variant that may lack one gets no new traffic. */
export async function guardedCapacity(
  pass: ReconcilePass,
  { desired }: Agent,
  owned: OwnedObjects,
  routing: Routing | null,
): Promise<Capacity> {
  const wanted = [desired.baseline.id, desired.canary?.id ?? desired.baseline.id];
  const routedCanary = routing?.weight ? routing.canary : null;
  // A rollback waits for no policy. The pass that its write causes sees to them.
  const isRollback = routedCanary !== null && !wanted.includes(routedCanary);
  const variants = [...new Set([...wanted, ...owned.sizes.keys()])];
  const postpone = (error: unknown): null => {
    pass.postponed.push(error);
    return null;
  };
  const guarded = isRollback ? null : await copyPolicies(pass, variants).catch(postpone);

  const mayServe = (variant: string): boolean =>
    variant === routing?.baseline || (guarded ? guarded.has(variant) : variant === routedCanary);
  return {
    replicas: pass.resource.spec.replicas,
    ready: (variant) => (mayServe(variant) ? owned.ready(variant) : 0),
    holdsCanary: !guarded || pass.problems.length > 0 || pass.postponed.length > 0,
  };
}
