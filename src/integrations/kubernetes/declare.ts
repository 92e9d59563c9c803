import { randomUUID } from "node:crypto";
import { isDeepStrictEqual } from "node:util";
import { defaultPolicy } from "../../core/decide/policy/policy.ts";
import type { AgentState } from "../../core/decide/rollout/agent.ts";
import { declarationOf } from "../../core/decide/rollout/driver.ts";
import { SECOND } from "../../core/time/duration.ts";
import { SERVICE } from "./kinds.ts";
import { KUBERNETES, type ReconcilePass } from "./pass.ts";
import { policyOf, sourceOf } from "./resource.ts";
import { type HttpRoute, readRoute } from "./route/http-route.ts";
import { findBypass } from "./workloads/bypass.ts";
import { TEAMS_OWN } from "./workloads/manifests.ts";
import type { OwnedObjects } from "./workloads/owned.ts";
import { readDefinition, recordVariant } from "./workloads/template.ts";
import { variantId } from "./workloads/variant.ts";

/** A template and a ConfigMap that change together are one variant, though they arrive one by one. */
const DEBOUNCE_MS = 3 * SECOND;

/** The route is written after the database. If it is ahead, the database was lost or restored, and the route is right. */
export async function reseed(pass: ReconcilePass, route: HttpRoute | null): Promise<void> {
  const routing = readRoute(route);
  if (!routing) return;
  const state = await pass.state();
  if (state && state.agent.desired.revision >= routing.revision) return;
  const adoption = {
    uid: pass.resource.metadata.uid ?? "",
    policy: defaultPolicy,
    baseline: routing.weight === 100 && routing.canary ? routing.canary : routing.baseline,
    revision: routing.revision,
    rejected: routing.rejected ? { rolloutId: randomUUID(), variant: routing.rejected } : null,
  };
  await pass.controller.adopt(pass.agent, adoption, KUBERNETES);
}

/** Tells the controller of the variant that the spec describes. Returns what that waits for, if anything. */
export async function declareTemplate(
  pass: ReconcilePass,
  owned: OwnedObjects,
  /** As the pass found it. Only a pass changes what is declared. */
  before: AgentState | null,
  hasRoute: boolean,
): Promise<string | null> {
  const { api, controller, resource, agent } = pass;
  const policy = policyOf(resource);
  const definition = await readDefinition(api, resource);
  const variant = variantId(definition);
  const declared = declarationOf(before?.agent);

  const isNew = declared?.variant !== variant;
  // Called on every pass, since a null value resets the timer.
  const isStable = pass.hasBeenStableFor("template", isNew ? variant : null, DEBOUNCE_MS);
  if (isNew && !isStable) return "Waiting a moment for further changes.";
  if (!owned.definition(variant)) await recordVariant(owned, resource, variant, definition);
  const isChanged = isNew || !isDeepStrictEqual(declared?.policy, policy);
  if (!isChanged && !before?.live) return null;

  const state = await pass.state();
  const isCanary = state && state.agent.appliedRevision > 0 && variant !== state.agent.desired.baseline.id;
  if (isCanary && (isNew || state.live)) {
    const bypass = findBypass(
      await api.list(SERVICE, resource.metadata.namespace, TEAMS_OWN),
      resource,
      variant,
      definition,
    );
    // It keeps a rollout from starting. With one live already, the new template may be what ends that.
    if (bypass && !state.live) throw bypass;
    if (bypass) pass.problems.push(bypass);
  }

  // Until something has served, there is nothing to compare with or to protect.
  if (isNew && !hasRoute && !state?.agent.appliedRevision) {
    const adoption = {
      uid: resource.metadata.uid ?? "",
      policy,
      baseline: variant,
      revision: 0,
      rejected: null,
    };
    await controller.adopt(agent, adoption, KUBERNETES);
  } else if (state && isChanged) {
    await controller.declare(
      agent,
      { canary: { id: variant }, policy, source: sourceOf(resource), now: false },
      KUBERNETES,
    );
  }
  return isNew ? "Starting the new variant." : null;
}
