import { HTTP_ROUTE, type KubeObject, SERVICE } from "../kinds.ts";
import type { ReconcilePass } from "../pass.ts";
import { ROUTE_POLICY_KINDS, SERVICE_POLICY_KINDS } from "../policies/kinds.ts";
import { findLosses } from "../policies/losses.ts";
import { listPolicies } from "../policies/policy.ts";
import { ResourceProblem } from "../problem.ts";
import { type AgentRollout, type RouteSpec, routeNameOf } from "../resource.ts";
import { selectsPods } from "../workloads/bypass.ts";
import { labelsOfTemplate, TEAMS_OWN } from "../workloads/manifests.ts";
import { gatewayOf } from "./acceptance.ts";
import { backendsOf, type HttpRoute } from "./http-route.ts";

/**
 * Checks that the resource's route can take a team's traffic with all that guards it. It is for a resource that has no
 * route, and `adopted` is the team's that it is to take over, if any.
 */
export async function checkHandover(
  { api, resource }: ReconcilePass,
  adopted: HttpRoute | null,
): Promise<void> {
  const { namespace } = resource.metadata;
  const name = routeNameOf(resource);
  if (adopted) checkAdoptable(adopted);
  const [routes, services] = await Promise.all([
    api.listShared<HttpRoute>(HTTP_ROUTE, namespace),
    api.listShared(SERVICE, namespace, TEAMS_OWN),
  ]);
  const others = routes.filter(
    (route) => route.metadata.name !== name && isReplacedBy(route, resource, services),
  );
  const replaced = adopted ? [adopted, ...others] : others;
  if (replaced.length === 0) return;

  const policies = await listPolicies(api, [...ROUTE_POLICY_KINDS, ...SERVICE_POLICY_KINDS], namespace);
  const own = { name, labels: resource.spec.route.labels };
  const losses = replaced.flatMap((route) => findLosses(route, resource, own, policies));
  if (losses.length > 0) throw new ResourceProblem("PolicyWouldBeLost", [...new Set(losses)].join(" "));
}

function checkAdoptable(route: HttpRoute): void {
  const refuse = (why: string): ResourceProblem =>
    new ResourceProblem("CannotAdopt", `The HTTPRoute ${route.metadata.name} ${why}`);
  const owner = route.metadata.ownerReferences?.find(({ controller }) => controller);
  if (owner) throw refuse(`belongs to the ${owner.kind} ${owner.name}.`);
  const backends = backendsOf(route);
  const hasRuleOfItsOwn = route.spec.rules?.some(({ backendRefs }) => !backendRefs?.length);
  if (backends.length > 1 || hasRuleOfItsOwn)
    throw refuse(
      "has rules that do not lead to one Service. Move those that are not the agent's to another route.",
    );
}

/** Whether a route now takes requests that the resource's will: on its Gateway and host, to its pods or for its path. */
function isReplacedBy(route: HttpRoute, resource: AgentRollout, services: KubeObject[]): boolean {
  const { namespace } = resource.metadata;
  const own = resource.spec.route;
  const { parentRefs = [], hostnames, rules = [] } = route.spec;
  const gatewaysOf = (refs: typeof parentRefs): string[] => refs.map((ref) => gatewayOf(ref, namespace));
  const sharesGateway = overlap(gatewaysOf(parentRefs), gatewaysOf(own.parentRefs));
  const sharesHost = !hostnames?.length || !own.hostnames?.length || overlap(hostnames, own.hostnames);
  const servicesOfPods = services.filter((service) =>
    selectsPods(service, labelsOfTemplate(resource.spec.template)),
  );
  const leadsToPods = overlap(
    backendsOf(route),
    servicesOfPods.map(({ metadata }) => metadata.name),
  );
  const hasSameHosts = String(hostnames ?? []) === String(own.hostnames ?? []);
  const sharesPath = overlap(rules.flatMap(pathsOf), pathsOf(own));
  return sharesGateway && sharesHost && (leadsToPods || (hasSameHosts && sharesPath));
}

function pathsOf({ matches }: Pick<RouteSpec, "matches">): string[] {
  return matches?.length ? matches.map(({ path }) => path?.value ?? "/") : ["/"];
}

function overlap(left: string[], right: string[]): boolean {
  return left.some((one) => right.includes(one));
}
