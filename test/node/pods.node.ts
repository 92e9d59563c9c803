import { randomUUID } from "node:crypto";
import { readFileSync } from "node:fs";
import { afterAll, beforeAll, expect, it, onTestFinished } from "vitest";
import { BUDGET, POD } from "../../src/integrations/kubernetes/kinds.ts";
import { drive } from "../cluster/setup.ts";
import { createTeam, installChart } from "../cluster/team.ts";
import { apiAt } from "../support/api.ts";
import { startClusterWithNode } from "./machine.ts";

// These run in order, on one agent: a pod takes many seconds to start under emulation.

const TOKENS = { OPERATOR_TOKEN: randomUUID(), REPORTER_TOKEN: randomUUID() };
const RESTRICTED = "pod-security.kubernetes.io/enforce=restricted";
let cluster = null;
let team = null;
let api = null;
let untilStatus = null;

function objectsForChart() {
  const metadata = { name: "scoregate", namespace: "scoregate" };
  const onNode = { matchExpressions: [{ key: "kubernetes.io/hostname", operator: "Exists" }] };
  return [
    { apiVersion: "v1", kind: "Secret", metadata, stringData: TOKENS },
    {
      apiVersion: "v1",
      kind: "PersistentVolume",
      metadata: { name: "scoregate" },
      spec: {
        capacity: { storage: "10Gi" },
        accessModes: ["ReadWriteOnce"],
        local: { path: "/volumes/scoregate" },
        nodeAffinity: { required: { nodeSelectorTerms: [onNode] } },
      },
    },
    {
      apiVersion: "gateway.networking.k8s.io/v1",
      kind: "HTTPRoute",
      metadata,
      spec: {
        parentRefs: [{ name: "edge", namespace: "default" }],
        rules: [{ backendRefs: [{ name: "scoregate", port: 7420 }] }],
      },
    },
  ];
}

/** Applies the agent, whose faults are set in its environment. */
function apply(name, environment = {}, { minInteractions = 20, startSeconds = 0, replicas = 1 } = {}) {
  const variables = { NAME: name, SCOREGATE_TOKEN: TOKENS.REPORTER_TOKEN, ...environment };
  const container = {
    name: "agent",
    image: "scoregate:test",
    command: ["node", "/agent/agent.mjs"],
    env: Object.entries(variables).map(([key, value]) => ({ name: key, value: String(value) })),
    ports: [{ containerPort: 8080 }],
    readinessProbe: {
      httpGet: { path: "/ready", port: 8080 },
      initialDelaySeconds: startSeconds,
      periodSeconds: 2,
      timeoutSeconds: 60,
    },
    resources: { limits: { memory: "160Mi" } },
    securityContext: { allowPrivilegeEscalation: false, capabilities: { drop: ["ALL"] } },
    volumeMounts: [{ name: "agent", mountPath: "/agent" }],
  };
  const pod = {
    containers: [container],
    volumes: [{ name: "agent", configMap: { name: "agent" } }],
    securityContext: { runAsNonRoot: true, seccompProfile: { type: "RuntimeDefault" } },
    terminationGracePeriodSeconds: 2,
  };
  const policy = { steps: [25], holdback: 0, step: { minDuration: "0s" }, gate: { minInteractions } };
  return team.apply(name, { replicas, pod, policy, route: { drain: "10s", stickyHeader: "x-variant" } });
}

async function rollOut(phase, ...agent) {
  const before = (await team.status()).rolloutId;
  await apply(...agent);
  const { rolloutId } = await untilStatus({ phase, rolloutId: expect.toSatisfy((id) => id !== before) });
  return api.rollout({ id: rolloutId });
}

/** Few requests, since they take the processor from pods that are starting. */
function startTraffic(path) {
  const traffic = team.startTraffic(150, path);
  onTestFinished(traffic.stop);
  return traffic;
}

/** Waits for a rollout to end or to pause, whichever way. */
function outcomeOf(rollout) {
  return api.until(rollout, { phase: expect.toBeOneOf(["promoted", "aborted", "paused"]) });
}

const podsOf = ({ id }) => cluster.api.list(POD, team.namespace, `scoregate.dev/variant=${id}`);

beforeAll(async () => {
  cluster = await startClusterWithNode({ images: ["scoregate"] });
  await cluster.kubectl(["create", "namespace", "scoregate"]);
  await cluster.kubectl(["label", "namespace", "scoregate", RESTRICTED]);
  await cluster.apply(...objectsForChart());
  await installChart(cluster, "scoregate", { "image.tag": "test" });
  cluster.startControllerManager();
  team = await createTeam(cluster);
  await cluster.kubectl(["label", "namespace", team.namespace, RESTRICTED]);
  await cluster.apply({
    apiVersion: "v1",
    kind: "ConfigMap",
    metadata: { name: "agent", namespace: team.namespace },
    data: { "agent.mjs": readFileSync("test/node/agent.mjs", "utf8") },
  });
  await cluster.untilNodeIsReady();
  await cluster.kubectl([
    "--namespace=scoregate",
    "rollout",
    "status",
    "deployment/scoregate",
    "--timeout=10m",
  ]);
  api = apiAt(`http://127.0.0.1:${cluster.gatewayPort}`, { token: TOKENS.OPERATOR_TOKEN, agent: team.agent });
  ({ untilStatus } = drive(team, api));
});
afterAll(() => cluster?.stop());

it("the image runs under the chart at the restricted level, and serves a first template", async () => {
  await apply("first");
  await untilStatus({ reason: "Serving" });
  await expect.poll(() => team.request()).toMatchObject({ image: "first" });
});

it("a good variant is promoted and a bad one is rolled back, with no failed request", async () => {
  const traffic = startTraffic("/judged");
  const good = await rollOut("starting", "good");
  expect(await outcomeOf(good)).toMatchObject({ phase: "promoted" });
  const bad = await rollOut("starting", "bad", { LOWEST_SCORE: 2 });
  expect(await outcomeOf(bad)).toMatchObject({ phase: "aborted", reason: { code: "score-drop" } });
  await expect.poll(() => podsOf(bad.canary)).toEqual([]);

  await traffic.stop();
  expect(traffic.failures).toEqual([]);
  expect(new Set(traffic.replies.map(({ image }) => image))).toEqual(new Set(["first", "good", "bad"]));
  expect(traffic.replies.at(-1).image).toBe("good");
});

it("the status says why a canary does not start, and its fix takes its place at once", async () => {
  const broken = await rollOut("starting", "broken", { CRASHES_AT: 0 });
  await expect
    .poll(async () => (await team.status()).conditions[0].message)
    .toMatch(
      /0 of 1 ready\. The container agent of \S+ is in CrashLoopBackOff\. It has exited .* code 3 \(Error\)/,
    );

  // It needs longer to be ready than a probe's usual period, as the next test wants.
  await rollOut("testing", "fixed", {}, { startSeconds: 12 });
  expect(await api.rollout(broken)).toMatchObject({ phase: "superseded" });
});

it("a canary whose one pod is evicted, and then runs out of memory once, is promoted with a word of both", async () => {
  const rollout = await api.rollout({ id: (await team.status()).rolloutId });
  const toCanary = { "x-variant": rollout.canary.id };
  const awayAndBack = async () => {
    await api.until(rollout, { reason: { code: "canary-away" } });
    await expect.poll(() => team.request(toCanary)).toMatchObject({ image: "good" });
    await api.until(rollout, { phase: "testing", reason: { code: "collecting" } });
    await expect.poll(() => team.request(toCanary)).toMatchObject({ image: "fixed" });
  };

  const [{ metadata }] = await podsOf(rollout.canary);
  await expect
    .poll(() => cluster.api.find(BUDGET, team.namespace, `support-${rollout.canary.id}`))
    .toMatchObject({ status: { currentHealthy: 1, disruptionsAllowed: 1 } });
  const eviction = { apiVersion: "policy/v1", kind: "Eviction", metadata: { name: metadata.name } };
  const path = `/api/v1/namespaces/${team.namespace}/pods/${metadata.name}/eviction`;
  await cluster.kubectl(["create", "--raw", path, "-f", "-"], JSON.stringify(eviction));
  await awayAndBack();
  await expect(team.request(toCanary, "/fill-memory")).rejects.toThrow("502");
  await awayAndBack();

  startTraffic("/judged");
  const { phase, reason } = await outcomeOf(rollout);
  expect([phase, reason.message]).toEqual([
    "promoted",
    expect.stringContaining(
      "The canary crashed 1 time (1 out of memory), and the baseline 0 times. The baseline took the canary's traffic for",
    ),
  ]);
});

it("a canary that crashes on one request in twenty is rolled back, with the crashes in its ticket", async () => {
  const rollout = await rollOut(
    "testing",
    "crashing",
    { CRASHES_AT: 20 },
    { minInteractions: 200, replicas: 3 },
  );
  await untilStatus({ replicas: 3 });
  startTraffic("/judged");
  const { reason, ticket } = await outcomeOf(rollout);
  expect(reason).toMatchObject({
    code: "crashes",
    message: expect.stringContaining("and the baseline 0 times"),
  });
  const { title, data } = ticket;
  expect([title, data.canary.crashes, data.baseline.crashes]).toEqual([
    expect.stringContaining("it kept crashing"),
    expect.toSatisfy((count) => count >= 3),
    0,
  ]);
});
