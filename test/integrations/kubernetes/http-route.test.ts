import { expect, it } from "vitest";
import { findRefusal, findUnaccepted } from "../../../src/integrations/kubernetes/route/acceptance.ts";
import { readRoute, routeFor } from "../../../src/integrations/kubernetes/route/http-route.ts";
import { testResource } from "./resource.ts";

const [BASELINE, CANARY] = ["aaaaaaaaaa", "bbbbbbbbbb"];
const routing = (weight) => ({ revision: 7, baseline: BASELINE, canary: CANARY, weight });
const backendsOf = ({ backendRefs }) => backendRefs.map(({ name, weight }) => [name.slice(-10), weight]);

it("weights are whole numbers, even for a very small step", () => {
  const { rules } = routeFor(testResource(), routing(0.05), null).spec;
  expect(rules.map(backendsOf)).toEqual([
    [
      [BASELINE, 9995],
      [CANARY, 5],
    ],
  ]);
});

it("a sticky header adds a rule for each variant, within the route's own matches", () => {
  const resource = testResource({ stickyHeader: "x-variant", matches: [{ path: { value: "/chat" } }] });
  const { rules } = routeFor(resource, routing(10), null).spec;
  expect(rules.map(({ matches: [{ path, headers }] }) => [path.value, headers?.[0].value])).toEqual([
    ["/chat", BASELINE],
    ["/chat", CANARY],
    ["/chat", undefined],
  ]);
  expect(backendsOf(rules[1])).toEqual([[CANARY, 1000]]);
});

it("a canary with no weight is in no rule, so the header cannot reach it", () => {
  const route = routeFor(testResource({ stickyHeader: "x-variant" }), routing(0), null);
  expect(JSON.stringify(route.spec)).not.toContain(CANARY);
});

it("the annotations give back the routing and the rejected variant", () => {
  expect(readRoute(routeFor(testResource(), routing(20), "cccccccccc"))).toEqual({
    ...routing(20),
    rejected: "cccccccccc",
  });
  expect(readRoute({ metadata: { annotations: {} } })).toBeNull();
});

it("a route is accepted only by a condition about its current generation", () => {
  const route = routeFor(testResource(), routing(10), null);
  const withConditions = (...conditions) => ({
    ...route,
    metadata: { ...route.metadata, generation: 2 },
    status: { parents: [{ parentRef: { name: "edge" }, conditions }] },
  });
  const accepted = { type: "Accepted", status: "True", observedGeneration: 2 };
  const unresolved = {
    type: "ResolvedRefs",
    status: "False",
    reason: "BackendNotFound",
    observedGeneration: 2,
  };
  const partial = {
    type: "PartiallyInvalid",
    status: "True",
    reason: "UnsupportedValue",
    observedGeneration: 2,
  };
  expect([findUnaccepted(withConditions(accepted)), findRefusal(withConditions(accepted))]).toEqual([
    undefined,
    null,
  ]);
  expect(findUnaccepted(withConditions({ ...accepted, observedGeneration: 1 }))).toMatchObject({
    name: "edge",
  });
  expect(findRefusal(withConditions(accepted, { ...unresolved, observedGeneration: 1 }))).toBeNull();
  for (const refusing of [unresolved, partial])
    expect(findRefusal(withConditions(accepted, refusing))).toMatchObject({ reason: refusing.reason });
});

it.each([
  [{ name: "edge" }, { name: "edge", namespace: "prod", sectionName: "http" }, true],
  [{ name: "edge", port: 80 }, { name: "edge", namespace: "prod" }, true],
  [{ name: "edge", port: 80, sectionName: "http" }, { name: "edge", sectionName: "http" }, true],
  [{ name: "edge", sectionName: "https" }, { name: "edge", sectionName: "http" }, false],
  [{ name: "edge", port: 443 }, { name: "edge", port: 80 }, false],
  [{ name: "edge" }, { name: "edge", namespace: "other" }, false],
])("the parent %j is answered by a status for %j: %s", (parent, parentRef, isAnswered) => {
  const route = routeFor(testResource({ parentRefs: [parent] }), routing(10), null);
  const status = {
    parents: [{ parentRef, conditions: [{ type: "Accepted", status: "True", observedGeneration: 1 }] }],
  };
  expect(!findUnaccepted({ ...route, metadata: { ...route.metadata, generation: 1 }, status })).toBe(
    isAnswered,
  );
});
