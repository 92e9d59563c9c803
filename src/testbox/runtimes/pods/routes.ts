import { isDeepStrictEqual } from "node:util";
import type { KubeObject } from "../../../integrations/kubernetes/kinds.ts";
import type { ParentRef } from "../../../integrations/kubernetes/route/http-route.ts";
import type { OriginService } from "./origin.ts";
import { keyPattern } from "./relay.ts";

interface BackendRef {
  name: string;
  kind?: string;
  namespace?: string;
  port?: number;
  weight?: number;
}

interface RouteMatch {
  path?: object;
  headers?: object[];
  queryParams?: object[];
}

interface RouteRule {
  matches?: RouteMatch[];
  filters?: { type: string }[];
  backendRefs?: BackendRef[];
}

export interface DetourSpec {
  parentRefs?: (ParentRef & { group?: string; kind?: string })[];
  hostnames?: string[];
  rules?: RouteRule[];
}

export interface BaseRoute extends KubeObject {
  spec: DetourSpec;
}

/** A Service of the base, and the testbox's own that has the same ports and leads to the fork. */
export interface ServiceCopy extends OriginService {
  copy: string;
}

/**
 * For each route of the base that leads to one of the Services, a route with the same matches and the key besides. A
 * Gateway prefers the match with more headers, so requests with the key take it. It would also be preferred to a rule
 * that sends some requests for the same path elsewhere, so such a rule is copied too, and still leads where it did.
 * `forked` are the Services of all the testbox's forks, each of which copies its own rules.
 */
export function detoursOfRoutes(
  routes: BaseRoute[],
  services: ServiceCopy[],
  key: string,
  forked: string[],
): DetourSpec[] {
  const backendToFork = (route: BaseRoute, rule: RouteRule): BackendRef | undefined =>
    backendsInNamespace(route, rule).flatMap((backend) =>
      services
        .filter(({ name }) => name === backend.name)
        .map(({ copy }) => ({ ...backend, name: copy, weight: 1 })),
    )[0];
  const detouredPaths = routes
    .flatMap((route) => (route.spec.rules ?? []).filter((rule) => backendToFork(route, rule)))
    .flatMap((rule) => matchesOf(rule).map(({ path }) => path));
  const wouldBeOutranked = ({ path, headers = [], queryParams = [] }: RouteMatch): boolean =>
    headers.length + queryParams.length > 0 && detouredPaths.some((one) => isDeepStrictEqual(one, path));

  const copyRule = (route: BaseRoute, rule: RouteRule): RouteRule[] => {
    const backend = backendToFork(route, rule);
    if (backend) return [withKey({ ...rule, backendRefs: [backend] }, key)];
    if (backendsInNamespace(route, rule).some(({ name }) => forked.includes(name))) return [];
    const matches = matchesOf(rule).filter(wouldBeOutranked);
    return matches.length > 0 ? [withKey({ ...rule, matches }, key)] : [];
  };
  return routes.flatMap((route) => {
    const { parentRefs, hostnames, rules: ownRules = [] } = route.spec;
    const rules = ownRules.flatMap((rule) => copyRule(route, rule));
    return rules.length > 0 && parentRefs?.length ? [{ parentRefs, hostnames, rules }] : [];
  });
}

/**
 * For each port of the Services, a route on the Service itself. A mesh refuses what no rule of a Service's routes
 * matches, so a second rule leaves the rest as it was. A Service that has a route of the base is left to that one's copy.
 */
export function detoursOfMesh(routes: BaseRoute[], services: ServiceCopy[], key: string): DetourSpec[] {
  const hasOwnRoute = (service: string): boolean =>
    routes.some(({ spec }) =>
      spec.parentRefs?.some(({ kind, name }) => kind === "Service" && name === service),
    );
  return services
    .filter(({ name }) => !hasOwnRoute(name))
    .flatMap(({ name, copy, ports }) =>
      ports.map(({ port }) => ({
        parentRefs: [{ group: "", kind: "Service", name, port }],
        rules: [withKey({ backendRefs: [{ name: copy, port }] }, key), { backendRefs: [{ name, port }] }],
      })),
    );
}

function backendsInNamespace({ metadata }: BaseRoute, { backendRefs = [] }: RouteRule): BackendRef[] {
  return backendRefs.filter(
    ({ kind = "Service", namespace = metadata.namespace }) =>
      kind === "Service" && namespace === metadata.namespace,
  );
}

function matchesOf({ matches }: RouteRule): RouteMatch[] {
  return matches?.length ? matches : [{}];
}

function withKey(rule: RouteRule, key: string): RouteRule {
  const hasKey = { name: "baggage", type: "RegularExpression", value: keyPattern(key) };
  return {
    ...rule,
    matches: matchesOf(rule).map((match) => ({ ...match, headers: [...(match.headers ?? []), hasKey] })),
    // A mirror would hand the request to the base after all.
    filters: rule.filters?.filter(({ type }) => type !== "RequestMirror"),
  };
}
