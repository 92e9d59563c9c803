import { expect, it, onTestFinished } from "vitest";
import { systemClock } from "../../src/core/time/clock.ts";
import { createTask } from "../../src/core/time/task.ts";
import { GATEWAY, HTTP_ROUTE } from "../../src/integrations/kubernetes/kinds.ts";
import { backendsOf } from "../../src/integrations/kubernetes/route/http-route.ts";
import { useCluster, withController } from "./setup.ts";

const cluster = useCluster();
const parentRefs = [{ name: "other" }];

/** NGINX Gateway Fabric's answer to a backend that has filters, in its `backend_refs.go`. */
const NO_FILTERS = {
  type: "ResolvedRefs",
  status: "False",
  reason: "UnsupportedValue",
  message: "filters: Too many",
};
const DROPPED_RULE = {
  type: "PartiallyInvalid",
  status: "True",
  reason: "UnsupportedValue",
  message: "Dropped Rule(s)",
};

/** A controller with a Gateway that only writes statuses. `objection` gives the condition that it adds for a route. */
async function withGateway(objection) {
  const parts = await withController(cluster);
  const { team } = parts;
  await cluster.api.create(GATEWAY, {
    metadata: { name: "other", namespace: team.namespace },
    spec: { gatewayClassName: "other", listeners: [{ name: "web", protocol: "HTTP", port: 80 }] },
  });
  const refusals = [];
  const answer = async () => {
    const route = await team.route();
    const observedGeneration = route?.metadata.generation;
    if (route && route.status?.parents[0]?.conditions[0].observedGeneration !== observedGeneration) {
      const refusal = objection(route);
      const conditions = [{ type: "Accepted", status: "True", reason: "Accepted", message: "" }, refusal]
        .filter(Boolean)
        .map((one) => ({ ...one, observedGeneration, lastTransitionTime: "2020-01-01T00:00:00Z" }));
      const parents = [{ parentRef: parentRefs[0], controllerName: "example.com/other", conditions }];
      await cluster.api.replace(HTTP_ROUTE, { ...route, status: { parents } }, "/status");
      if (refusal) refusals.push(observedGeneration);
    }
    return systemClock.now() + 50;
  };
  const task = createTask(systemClock, answer, () => {});
  task.wake();
  onTestFinished(task.stop);
  await team.apply("agent:1", { route: { parentRefs } });
  await parts.untilStatus({ reason: "Serving" });
  return { ...parts, refusals, backends: async () => backendsOf(await team.route()) };
}

it.each([NO_FILTERS, DROPPED_RULE])(
  "a route that gets $type loses its canary at once, and is not written again until spec.route changes",
  async (refusal) => {
    const { team, server, api, rollOut, untilStatus, refusals, backends } = await withGateway(
      ({ spec }) => spec.rules.some(({ backendRefs }) => backendRefs[0].filters) && refusal,
    );
    const rollout = await rollOut("agent:2", { route: { parentRefs, stickyCookie: "variant" } }, "starting");
    const { conditions } = await untilStatus({ reason: "RouteNotAccepted" });
    expect(conditions[0].message).toContain(refusal.message);
    expect(await backends()).toEqual([`support-${rollout.baseline.id}`]);

    server.clock.skip("5m");
    await team.apply("agent:2", { replicas: 3, route: { parentRefs, stickyCookie: "variant" } });
    await untilStatus({ replicas: 3, phase: "starting" });
    await team.apply("agent:2", { route: { parentRefs } });
    await api.until(rollout, { phase: "testing" });
    expect([refusals.length, (await backends()).length]).toEqual([1, 2]);
  },
);

it("a canary's route is tried again if the Gateway had not yet heard of its Service", async () => {
  const late = [{ ...NO_FILTERS, reason: "BackendNotFound" }];
  const { server, api, rollOut, refusals } = await withGateway(
    (route) => backendsOf(route).length > 1 && late.pop(),
  );
  const rollout = await rollOut("agent:2", { route: { parentRefs } }, "starting");
  const asTimePasses = () => {
    server.clock.skip("200ms");
    return api.rollout(rollout);
  };
  await expect.poll(asTimePasses).toMatchObject({ phase: "testing" });
  expect(refusals).toHaveLength(1);
});
