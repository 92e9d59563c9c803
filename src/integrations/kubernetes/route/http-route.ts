import { z } from "zod";
import { type Condition, GATEWAY_GROUP, GROUP, type KubeObject } from "../kinds.ts";
import { type AgentRollout, type RouteSpec, routeNameOf } from "../resource.ts";
import { ownedMetadata, SERVICE_PORT, workloadName } from "../workloads/manifests.ts";
import { digest } from "../workloads/variant.ts";
import { setCookieFilter, stickyMatches } from "./sticky.ts";

/** Weights are whole numbers, and a step may be as small as 0.01%. */
const WEIGHT_PER_PERCENT = 100;

/** Where a route sends traffic. */
export interface Routing {
  revision: number;
  baseline: string;
  canary: string | null;
  weight: number;
}

export type ParentRef = RouteSpec["parentRefs"][number];

export interface HttpRoute extends KubeObject {
  spec: {
    parentRefs?: ParentRef[];
    hostnames?: string[];
    rules?: (Pick<RouteSpec, "matches" | "filters" | "timeouts"> & {
      backendRefs?: { name: string; filters?: RouteSpec["filters"] }[];
    })[];
  };
  status?: { parents?: { parentRef: ParentRef; conditions: Condition[] }[] };
}

const variant = z.string().regex(/^[0-9a-f]{10}$/);
const routingAnnotations = z.object({
  revision: z.coerce.number().int().positive(),
  baseline: variant,
  canary: variant.nullable().catch(null),
  weight: z.coerce.number().min(0).max(100).catch(0),
  rejected: variant.nullable().catch(null),
});

/** The names of the Services that a route leads to. */
export function backendsOf({ spec: { rules = [] } }: HttpRoute): string[] {
  return [...new Set(rules.flatMap(({ backendRefs = [] }) => backendRefs.map(({ name }) => name)))];
}

export function annotation(route: HttpRoute | null, key: string): string | undefined {
  return route?.metadata.annotations?.[`${GROUP}/${key}`];
}

/** What the route's annotations say. They fence a stale leader, and reseed a lost database. */
export function readRoute(route: HttpRoute | null): (Routing & { rejected: string | null }) | null {
  if (!route) return null;
  const keys = Object.keys(routingAnnotations.shape);
  const values = Object.fromEntries(keys.map((key) => [key, annotation(route, key)]));
  return routingAnnotations.safeParse(values).data ?? null;
}

/** Whether both were written for the same spec, so that any difference between them is someone's edit. */
export function isSameIntent(left: HttpRoute, right: HttpRoute): boolean {
  return annotation(left, "digest") === annotation(right, "digest");
}

export function routeFor(resource: AgentRollout, routing: Routing, rejected: string | null): HttpRoute {
  const { parentRefs, hostnames, filters, timeouts, stickyCookie, ...route } = resource.spec.route;
  const matches = (route.matches?.length ? route.matches : [{}]).map(
    ({ path, headers, ...rest }: NonNullable<RouteSpec["matches"]>[number]) => ({
      ...rest,
      path: { type: "PathPrefix", value: "/", ...path },
      headers: headers?.map((header) => ({ type: "Exact", ...header })),
    }),
  );
  // A header rule reaches a backend whatever its weight, so a variant with no traffic is in no rule at all.
  const shares = [
    { id: routing.baseline, percent: 100 - routing.weight },
    { id: routing.canary, percent: routing.weight },
  ]
    .filter((share): share is { id: string; percent: number } => Boolean(share.id) && share.percent > 0)
    .map(({ id, percent }) => ({ id, weight: Math.round(percent * WEIGHT_PER_PERCENT) }));
  const backend = ({ id, weight }: (typeof shares)[number]): object => ({
    group: "",
    kind: "Service",
    name: workloadName(resource, id),
    port: SERVICE_PORT,
    weight,
  });
  const rule = (ruleMatches: object[], backendRefs: object[]): object => ({
    matches: ruleMatches,
    filters,
    timeouts,
    backendRefs,
  });

  const traffic = routing.canary && shares.length > 1 ? { ...routing, canary: routing.canary } : null;
  const sticky = (traffic ? stickyMatches(resource.spec.route, traffic) : []).map(({ variant: id, header }) =>
    rule(
      matches.map((match) => ({ ...match, headers: [...(match.headers ?? []), header] })),
      shares.filter((share) => share.id === id).map(backend),
    ),
  );
  const weighted = shares.map((share) => ({
    ...backend(share),
    filters: traffic && stickyCookie ? [setCookieFilter(stickyCookie, share.id, traffic)] : undefined,
  }));

  const spec = {
    parentRefs: parentRefs.map((parent) => ({ group: GATEWAY_GROUP, kind: "Gateway", ...parent })),
    hostnames,
    rules: [...sticky, rule(matches, weighted)],
  };
  const { revision, baseline, canary, weight } = routing;
  const notes = { revision, baseline, canary, weight, rejected, digest: digest(spec).slice(0, 16) };
  const annotations = Object.fromEntries(
    Object.entries(notes).map(([key, value]) => [`${GROUP}/${key}`, String(value ?? "")]),
  );
  const metadata = ownedMetadata(resource, routeNameOf(resource));
  return { metadata: { ...metadata, labels: { ...route.labels, ...metadata.labels }, annotations }, spec };
}

/** The resource as it would be if its `route` described an existing route, whose last rule is the weighted one. */
export function withSettingsOf({ spec }: HttpRoute, resource: AgentRollout): AgentRollout {
  const { matches, filters, timeouts } = spec.rules?.at(-1) ?? {};
  const { parentRefs = [], hostnames } = spec;
  const { adopt, drain } = resource.spec.route;
  const route = { parentRefs, hostnames, matches, filters, timeouts, adopt, drain };
  return { ...resource, spec: { ...resource.spec, route } };
}
