import { expect, it } from "vitest";
import { HTTP_ROUTE } from "../../src/integrations/kubernetes/kinds.ts";
import { writeRoute } from "../../src/integrations/kubernetes/route/write-route.ts";
import { scoresOf } from "../support/api.ts";
import { USES_PROMPT, useCluster, withController } from "./setup.ts";

const cluster = useCluster();
const ladder = (...steps) => ({ policy: { steps, step: { minDuration: "0s" } } });
const STICKY = { route: { stickyHeader: "x-variant" } };

it("an abort at 50% leaves the canary no weight and no header rule, and the baseline takes the load", async () => {
  const { team, api, serve, rollOut, untilShares } = await withController(cluster);
  await serve("agent:1", { ...STICKY, replicas: 4 });
  const rollout = await rollOut("agent:2", { ...STICKY, ...ladder(50), replicas: 4 });
  const header = { "x-variant": rollout.canary.id };
  await untilShares({ "agent:2": 100 }, header);
  await untilShares({ "agent:1": 100 }, { "x-variant": rollout.baseline.id });
  expect(await team.sizes()).toEqual({ "agent:1": 4, "agent:2": 2 });

  await api.fail(rollout);
  await untilShares({ "agent:1": 100 }, header);
  expect(JSON.stringify((await team.route()).spec)).not.toContain(rollout.canary.id);
  await api.until(rollout, { warning: null });
});

it.each([
  ["abort", "canary", { "agent:1": 2 }],
  ["promote", "baseline", { "agent:2": 2 }],
])(
  "a long reply that is under way at %s completes, and its pods go after the drain",
  async (action, arm, sizes) => {
    const { team, server, api, serve, rollOut, untilShares } = await withController(cluster);
    const options = { route: { ...STICKY.route, drain: "10m" }, ...ladder(50) };
    await serve("agent:1", options);
    const rollout = await rollOut("agent:2", options);
    const header = { "x-variant": rollout[arm].id };
    await expect
      .poll(async () => Object.keys(await team.shares({ "x-variant": rollout.canary.id })))
      .toEqual(["agent:2"]);
    const streaming = team.request(header, "/stream");
    await expect.poll(() => team.kubelet.streams).toHaveLength(1);

    await api.act(rollout, action, "why");
    await untilShares({ [Object.keys(sizes)[0]]: 100 });
    await expect
      .poll(async () => (await api.get(api.base)).split)
      .toSatisfy(({ applied, desired }) => applied === desired);
    server.clock.skip("9m");
    await team.shares();
    team.kubelet.streams[0]();
    expect(await streaming).toMatchObject({ variant: rollout[arm].id });
    expect(Object.keys(await team.sizes())).toHaveLength(2);

    server.clock.skip("2m");
    await expect.poll(team.sizes).toEqual(sizes);
  },
);

it("a canary that never becomes ready gets no traffic, and one abort at the deadline", async () => {
  const { team, server, slack, api, serve, rollOut } = await withController(cluster);
  await serve("agent:1");
  team.kubelet.limit("agent:2", 0);
  const rollout = await rollOut("agent:2", {}, "starting");
  await api.until(rollout, { reason: { message: expect.stringContaining("0 of 1 ready") } });
  expect(await team.shares()).toEqual({ "agent:1": 100 });

  server.clock.skip("10m");
  await api.until(rollout, { phase: "aborted", reason: { code: "not-ready" }, ticket: null });
  await expect.poll(team.sizes).toEqual({ "agent:1": 2 });
  await server.delivered();
  expect(await api.kinds(rollout)).toEqual(["started", "aborted"]);
  expect(slack.texts()).toEqual([expect.stringContaining("not ready within 10m")]);
});

it("with 40 baseline pods, 20 canary pods are ready before the weight moves to 50%", async () => {
  const { team, api, serve, rollOut, climb, untilShares } = await withController(cluster);
  const options = { replicas: 40, ...ladder(10, 50) };
  await serve("agent:1", options);
  team.kubelet.limit("agent:2", 19);
  const rollout = await rollOut("agent:2", options);
  expect(await team.sizes()).toEqual({ "agent:1": 40, "agent:2": 4 });

  await climb(rollout, {
    phase: "starting",
    weight: 10,
    reason: { message: expect.stringContaining("19 of 20 ready") },
  });
  await untilShares({ "agent:1": 90, "agent:2": 10 });
  team.kubelet.limit("agent:2", 20);
  await api.until(rollout, { phase: "testing", weight: 50 });
  await untilShares({ "agent:1": 50, "agent:2": 50 });
});

it("an edited or deleted route is restored with an Event, and so is a baseline that the spec no longer describes", async () => {
  const { team, serve, rollOut, untilShares } = await withController(cluster);
  const { baseline } = await serve("agent:1");
  await rollOut("agent:2");
  const { spec } = await team.route();
  const restorations = async () =>
    (await team.events()).filter(({ reason }) => reason === "RouteRestored").length;

  await team.kubectl(
    "patch",
    "httproute",
    "support",
    "--type=json",
    '--patch=[{"op":"remove","path":"/spec/rules/0/backendRefs/0"}]',
  );
  await expect.poll(restorations).toBe(1);
  expect((await team.route()).spec).toEqual(spec);

  await team.kubectl("delete", "httproute/support", `deployment/support-${baseline}`, "--wait=false");
  await expect.poll(restorations).toBe(2);
  await untilShares({ "agent:1": 90, "agent:2": 10 });
});

it("a write of the route from before another's is refused", async () => {
  const { team, serve, rollOut } = await withController(cluster);
  await serve("agent:1");
  const stale = await team.route();
  await rollOut("agent:2");
  const wanted = { ...stale, spec: { ...stale.spec, hostnames: ["stale.example.com"] } };
  await expect(writeRoute(cluster.api, stale, wanted)).rejects.toMatchObject({ status: 409 });
  expect(
    (await cluster.api.find(HTTP_ROUTE, team.namespace, "support")).spec.rules[0].backendRefs,
  ).toHaveLength(2);
});

it("a change of route or replicas mid-rollout is applied, in the same window", async () => {
  const { team, api, serve, rollOut, untilShares, untilStatus } = await withController(cluster);
  await serve("agent:1");
  const rollout = await rollOut("agent:2");
  await api.scores(scoresOf(rollout.canary.id, [3], 30));
  const { window } = await api.rollout(rollout);

  await team.apply("agent:2", { replicas: 11, route: { hostnames: ["renamed.example.com"] } });
  await untilStatus({ observedGeneration: 3, rolloutId: rollout.id, replicas: 11 });
  await untilShares({ "agent:1": 90, "agent:2": 10 }, { host: "renamed.example.com" });
  expect(await team.sizes()).toEqual({ "agent:1": 11, "agent:2": 2 });
  expect(await api.rollout(rollout)).toMatchObject({ phase: "testing", window });
  expect((await team.events()).map(({ reason }) => reason)).not.toContain("RouteRestored");
});

it("after an abort an autoscaler grows only the baseline, and the template does not start again", async () => {
  const { team, api, serve, rollOut, untilStatus } = await withController(cluster);
  await serve("agent:1");
  await api.fail(await rollOut("agent:2"));

  await team.kubectl("scale", "agentrollout/support", "--replicas=6");
  await untilStatus({
    observedGeneration: 3,
    phase: "aborted",
    replicas: 6,
    conditions: [
      { status: "False" },
      {},
      { type: "Stalled", status: "True" },
      { type: "Promoted", status: "False" },
    ],
  });
  await expect.poll(team.sizes).toEqual({ "agent:1": 6 });
  const scale = JSON.parse(
    await team.kubectl("get", "agentrollout/support", "--subresource=scale", "--output=json"),
  );
  expect(scale.status.selector).toBe("scoregate.dev/rollout=support");
  expect((await api.get("/v1/rollouts")).items).toHaveLength(1);
});

it("a template and a ConfigMap changed together are one variant, and revert brings both back and rejects it", async () => {
  const { team, api, serve, rollOut, untilShares, untilStatus } = await withController(cluster);
  await cluster.apply(team.promptFor("old"));
  await serve("agent:1", USES_PROMPT);
  await cluster.apply(team.promptFor("new"), team.resourceFor("agent:2", USES_PROMPT));
  const rollout = await rollOut("agent:2", USES_PROMPT);
  await api.act(rollout, "promote", "why");
  await expect.poll(team.sizes).toEqual({ "agent:2": 2 });
  expect(await team.request()).toMatchObject({ prompt: "new" });

  team.kubelet.limit("agent:1", 0);
  await api.post(`${api.base}/revert`);
  await api.until(rollout, { warning: expect.stringContaining("0 of 2 ready") });
  expect(await team.shares()).toEqual({ "agent:2": 100 });
  team.kubelet.limit("agent:1", 2);

  await untilShares({ "agent:1": 100 });
  expect(await team.request()).toMatchObject({ prompt: "old" });
  await untilStatus({ phase: "aborted", reason: "Manual", template: rollout.canary.id });
  expect((await team.route()).metadata.annotations["scoregate.dev/rejected"]).toBe(rollout.canary.id);
  expect((await api.get("/v1/rollouts")).items).toHaveLength(1);
});

it("a slip in spec.route does not keep an aborted canary's traffic", async () => {
  const { team, api, serve, rollOut, untilShares, untilStatus } = await withController(cluster);
  await serve("agent:1");
  const rollout = await rollOut("agent:2");
  await team.apply("agent:2", { route: { timeouts: { request: "30" } } });
  await untilStatus({ reason: "RouteRefused" });
  await api.fail(rollout);
  await untilShares({ "agent:1": 100 });
});

it("a new port reaches only the new variant's Service", async () => {
  const { team, serve, rollOut } = await withController(cluster);
  await serve("agent:1");
  const { baseline, canary } = await rollOut("agent:2", { route: { port: 9090 } });
  const portOf = ({ id }) =>
    team.kubectl("get", `service/support-${id}`, "--output=jsonpath={.spec.ports[0].targetPort}");
  expect([await portOf(baseline), await portOf(canary)]).toEqual(["8080", "9090"]);
});

it("going back to a rejected template ends the live rollout, and a template that was only withdrawn starts again", async () => {
  const { team, api, serve, rollOut, untilShares, untilStatus } = await withController(cluster);
  await serve("agent:1");
  await api.fail(await rollOut("agent:2"));
  const withdrawn = await rollOut("agent:3");

  await team.apply("agent:2");
  await untilStatus({ reason: "ScoreDrop" });
  expect(await api.rollout(withdrawn)).toMatchObject({ phase: "superseded" });
  await untilShares({ "agent:1": 100 });
  expect(await rollOut("agent:3")).toMatchObject({ canary: withdrawn.canary, weight: 10 });
});
