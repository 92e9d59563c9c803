import { HTTP_ROUTE, type Metadata, SERVICE } from "../kinds.ts";
import { type AgentRollout, policySourceOf } from "../resource.ts";
import { backendsOf, type HttpRoute } from "../route/http-route.ts";
import { satisfies } from "../workloads/manifests.ts";
import { type GatewayPolicy, nameOf, reachOf } from "./policy.ts";

/** The filters by which a Gateway authenticates or limits requests. */
const GUARDING_FILTERS = ["ExtensionRef", "ExternalAuth"];

/** What guards a team's route and would not guard the resource's, each with its remedy. */
export function findLosses(
  old: HttpRoute,
  resource: AgentRollout,
  own: Pick<Metadata, "name" | "labels">,
  policies: GatewayPolicy[],
): string[] {
  const { name } = old.metadata;
  const losses: string[] = [];
  for (const policy of policies) {
    const reach = reachOf(policy, HTTP_ROUTE, old.metadata);
    if (reach !== "none" && reachOf(policy, HTTP_ROUTE, own) !== "whole") {
      const isByName = reachOf(policy, HTTP_ROUTE, { name }) !== "none";
      const forWhole = isByName
        ? `Set route.adopt to ${name}.`
        : "Add the labels that it selects to route.labels.";
      const remedy =
        reach === "whole" ? forWhole : "Remove its sectionName, since the rules will have no names.";
      losses.push(`${nameOf(policy)} would stop applying. ${remedy}`);
    }
    const appliesTo = (service: string): boolean => reachOf(policy, SERVICE, { name: service }) !== "none";
    const service = backendsOf(old).find(appliesTo);
    if (service && !appliesTo(policySourceOf(resource)))
      losses.push(`${nameOf(policy)} would stop applying. Set route.policiesFrom to ${service}.`);
  }

  const filters = (old.spec.rules ?? [])
    .flatMap((rule) => [rule, ...(rule.backendRefs ?? [])])
    .flatMap(({ filters = [] }) => filters);
  const lost = filters.find(
    (filter) =>
      GUARDING_FILTERS.includes(String(filter.type)) &&
      !resource.spec.route.filters?.some((kept) => satisfies(filter, kept)),
  );
  if (lost) losses.push(`The HTTPRoute ${name} has an ${lost.type} filter. Add it to route.filters.`);
  return losses;
}
