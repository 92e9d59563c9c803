import { expect, it } from "vitest";
import { BUDGET } from "../../src/integrations/kubernetes/kinds.ts";
import { repliesOf } from "../support/api.ts";
import { useCluster, withController } from "./setup.ts";

const cluster = useCluster();

it("a canary whose pods are gone for an hour loses its traffic at once, and gets it back with all of them", async () => {
  const { team, server, api, serve, rollOut, untilShares, untilStatus } = await withController(cluster);
  const options = { replicas: 20, policy: { steps: [10], step: { minDuration: "0s" } } };
  await serve("agent:1", options);
  const rollout = await rollOut("agent:2", options);
  const ofSameUsers = ({ id }) => repliesOf(id, 100, (index) => ({ subject: `user-${index}` }));
  await api.interactions(ofSameUsers(rollout.canary));

  team.kubelet.limit("agent:2", 0);
  await untilStatus({ reason: "CanaryAway" });
  await untilShares({ "agent:1": 100 });
  server.clock.skip("1h");
  expect(await api.interactions(ofSameUsers(rollout.baseline))).toMatchObject({
    uncounted: [{ reason: "canary-away", records: 100 }],
  });
  team.kubelet.limit("agent:2", 1);
  await api.until(rollout, {
    phase: "testing",
    reason: { message: expect.stringContaining("1 of 2 ready") },
  });
  expect(await team.shares()).toEqual({ "agent:1": 100 });

  team.kubelet.limit("agent:2", 2);
  await untilShares({ "agent:1": 90, "agent:2": 10 });
  await api.until(rollout, { reason: { code: expect.not.stringMatching("canary-away") } });
  team.kubelet.limit("agent:2", 20);
  await api.sendGood(rollout);
  await api.until(rollout, { phase: "promoted" });
});

it("an error that hits both arms is no surge because the canary's pod reports it first", async () => {
  const { server, api, serve, rollOut } = await withController(cluster);
  await serve("agent:1");
  const rollout = await rollOut("agent:2");
  const failures = ({ id }, count) => repliesOf(id, count, () => ({ errors: [{ message: "overloaded" }] }));
  await api.interactions(failures(rollout.canary, 10));
  expect(await api.settled(rollout)).toMatchObject({ phase: "testing" });
  await api.interactions(failures(rollout.baseline, 90));
  server.clock.skip("5s");
  expect(await api.settled(rollout)).toMatchObject({ phase: "testing" });

  await api.interactions(failures(rollout.canary, 100));
  await api.until(rollout, { phase: "aborted", reason: { code: "error-surge" } });
});

it("a new template replaces a canary that was never ready, and an abort of that one warns of no traffic", async () => {
  const { team, api, serve, rollOut } = await withController(cluster);
  await serve("agent:1");
  team.kubelet.limit("agent:2", 0);
  team.kubelet.limit("agent:3", 0);
  const first = await rollOut("agent:2", {}, "starting");
  const second = await rollOut("agent:3", {}, "starting");
  expect(await api.rollout(first)).toMatchObject({ phase: "superseded" });
  expect(await api.act(second, "abort")).toMatchObject({
    reason: { message: expect.stringContaining("before it had traffic") },
    warning: null,
  });
});

it("the status gives the cluster's reason for making no pod", async () => {
  const { team, untilStatus } = await withController(cluster);
  await cluster.kubectl([
    "label",
    "namespace",
    team.namespace,
    "pod-security.kubernetes.io/enforce=restricted",
  ]);
  await team.apply("agent:1");
  const reason = expect.stringMatching(/0 of 2 ready\. .*violates PodSecurity/);
  await untilStatus({ conditions: expect.arrayContaining([expect.objectContaining({ message: reason })]) });
});

it("each variant has a disruption budget, unless one of the team's covers its pods", async () => {
  const { team, server, serve, rollOut } = await withController(cluster);
  await serve("agent:1");
  const { baseline, canary } = await rollOut("agent:2");
  const names = async () =>
    (await cluster.api.list(BUDGET, team.namespace, "")).map(({ metadata }) => metadata.name);
  expect(await names()).toEqual([`support-${baseline.id}`, `support-${canary.id}`].sort());

  const selector = { matchExpressions: [{ key: "app", operator: "In", values: ["support"] }] };
  await cluster.api.create(BUDGET, {
    metadata: { name: "own", namespace: team.namespace },
    spec: { selector, minAvailable: 1 },
  });
  server.clock.skip("10s");
  await expect.poll(names).toEqual(["own"]);
});
