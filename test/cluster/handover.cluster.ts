import { existsSync } from "node:fs";
import { beforeAll, expect, it, onTestFinished } from "vitest";
import { HTTP_ROUTE } from "../../src/integrations/kubernetes/kinds.ts";
import {
  ROUTE_POLICY_KINDS,
  SERVICE_POLICY_KINDS,
} from "../../src/integrations/kubernetes/policies/kinds.ts";
import { backendsOf } from "../../src/integrations/kubernetes/route/http-route.ts";
import { dataPath } from "../support/data.ts";
import { anyShapeCrd, USES_PROMPT, useCluster, withController } from "./setup.ts";

const cluster = useCluster();
const KINDS = Object.fromEntries(
  [...ROUTE_POLICY_KINDS, ...SERVICE_POLICY_KINDS].map((one) => [one.kind, one]),
);

const QUOTA = { apiVersion: "v1", kind: "ResourceQuota", plural: "resourcequotas" };

const TO_ROUTE = { group: "gateway.networking.k8s.io", kind: "HTTPRoute", name: "old" };
const TO_SERVICE = { group: "", kind: "Service", name: "old" };
const LOGIN = { basicAuth: { users: { group: "", kind: "Secret", name: "users" } } };
const IAP = {
  default: { timeoutSec: 600, iap: { enabled: true, clientID: "id", oauth2ClientSecret: { name: "iap" } } },
};

beforeAll(async () => {
  const published = dataPath("gateway-policies");
  const others = Object.values(KINDS).filter(({ kind }) => kind !== "BackendTLSPolicy");
  if (existsSync(published)) await cluster.kubectl(["apply", "--server-side", "-f", published]);
  else await cluster.apply(...others.map(anyShapeCrd));
  await cluster.kubectl(["wait", "crd", "--all", "--for=condition=Established"]);
});

/** A team whose own Deployment, Service and route, each named `old`, are serving. */
async function withOldRoute(rule = {}) {
  const parts = await withController(cluster);
  const { team } = parts;
  const { template, route } = team.resourceFor("agent:0").spec;
  template.spec.containers[0].env = [{ name: "OLD", value: "true" }];
  const metadata = { name: "old", namespace: team.namespace, labels: { login: "required" } };
  const selector = { app: "support" };
  await cluster.apply(
    {
      apiVersion: "apps/v1",
      kind: "Deployment",
      metadata,
      spec: { selector: { matchLabels: selector }, template },
    },
    {
      apiVersion: "v1",
      kind: "Service",
      metadata,
      spec: { selector, ports: [{ name: "http", port: 8080 }] },
    },
  );
  const rules = [{ backendRefs: [{ name: "old", port: 8080 }], ...rule }];
  const spec = { parentRefs: route.parentRefs, hostnames: route.hostnames, rules };
  await cluster.api.create(HTTP_ROUTE, { metadata, spec });
  const routes = async () => {
    const all = await cluster.api.list(HTTP_ROUTE, team.namespace, "");
    return Object.fromEntries(all.map((one) => [one.metadata.name, backendsOf(one)]));
  };
  return {
    ...parts,
    routes,
    attach: (kind, policy) =>
      cluster.api.create(KINDS[kind], {
        metadata: { name: "guard", namespace: team.namespace },
        spec: policy,
      }),
    /** Applies the resource, and returns why it is stalled once its pods are ready. */
    async refusalOf(route) {
      await team.apply("agent:1", { route });
      const { conditions } = await parts.untilStatus({
        replicas: 2,
        conditions: [{}, {}, { status: "True" }, {}],
      });
      expect(await routes()).toEqual({ old: ["old"] });
      return conditions[0].message;
    },
  };
}

it("a route is adopted with no failed request, and keeps the name that its SecurityPolicy knows", async () => {
  const { team, attach, routes, refusalOf, serve, rollOut, untilShares, untilStatus } = await withOldRoute();
  await attach("SecurityPolicy", { targetRefs: [TO_ROUTE], ...LOGIN });
  await untilShares({ "agent:0": 100 });
  const traffic = team.startTraffic();
  onTestFinished(traffic.stop);
  expect(await refusalOf({})).toBe("The SecurityPolicy guard would stop applying. Set route.adopt to old.");

  const options = { route: { adopt: "old" } };
  const { baseline } = await serve("agent:1", options);
  expect(await routes()).toEqual({ old: [`support-${baseline}`] });
  await team.kubectl("delete", "service/old", "deployment/old");
  await rollOut("agent:2", options);
  await untilShares({ "agent:1": 90, "agent:2": 10 });

  await team.apply("agent:2", { route: { adopt: "another" } });
  await untilStatus({ reason: "CannotAdopt", route: "old" });
  await traffic.stop();
  expect([Object.keys(await routes()), traffic.failures]).toEqual([["old"], []]);
});

it("the documented way out gives the route back, with no failed request", async () => {
  const { team, routes, serve, untilShares } = await withOldRoute();
  const { spec } = await cluster.api.find(HTTP_ROUTE, team.namespace, "old");
  const data = { 10: "<reply> & é\u2028\b", 9: "" };
  await cluster.apply({
    apiVersion: "v1",
    kind: "ConfigMap",
    metadata: { name: "prompt", namespace: team.namespace },
    data,
  });
  await serve("agent:1", { ...USES_PROMPT, route: { adopt: "old" } });
  const traffic = team.startTraffic();
  onTestFinished(traffic.stop);

  await team.kubectl("delete", "agentrollout", "support", "--cascade=orphan", "--timeout=20s");
  const metadata = { name: "old", namespace: team.namespace };
  await cluster.apply({ apiVersion: HTTP_ROUTE.apiVersion, kind: HTTP_ROUTE.kind, metadata, spec });
  await untilShares({ "agent:0": 100 });
  const kinds = "deployment,service,pdb,configmap,controllerrevision";
  await team.kubectl("delete", kinds, "-l", "scoregate.dev/rollout=support", "--timeout=20s");
  await traffic.stop();
  expect([await routes(), traffic.failures]).toEqual([{ old: ["old"] }, []]);
  expect((await team.kubectl("get", "deployment,service,pdb", "-o", "name")).trim().split("\n")).toEqual([
    "deployment.apps/old",
    "service/old",
  ]);
});

it("a route with no policy can still be replaced by one of the resource's name", async () => {
  const { team, routes, untilStatus } = await withOldRoute();
  await team.apply("agent:1");
  await untilStatus({ reason: "Serving" });
  expect(Object.keys(await routes())).toEqual(["old", "support"]);
});

const SELECTING = {
  targetSelectors: [{ group: TO_ROUTE.group, kind: "HTTPRoute", matchLabels: { login: "required" } }],
};
const FILTER = {
  type: "ExtensionRef",
  extensionRef: { group: "traefik.io", kind: "Middleware", name: "login" },
};

it.each([
  ["selects it by a label", "SecurityPolicy", { ...SELECTING, ...LOGIN }, {}, "route.labels"],
  [
    "names one rule",
    "SecurityPolicy",
    { targetRef: { ...TO_ROUTE, sectionName: "chat" }, ...LOGIN },
    {},
    "sectionName",
  ],
  [
    "is on its Service",
    "GCPBackendPolicy",
    { targetRef: TO_SERVICE, ...IAP },
    {},
    "Set route.policiesFrom to old.",
  ],
  ["is a filter", null, null, { filters: [FILTER] }, "has an ExtensionRef filter"],
])("a route is not adopted while it would lose a guard that %s", async (_, kind, policy, rule, remedy) => {
  const { attach, refusalOf } = await withOldRoute(rule);
  if (kind) await attach(kind, policy);
  expect(await refusalOf({ adopt: "old" })).toContain(remedy);
});

it("a route that also leads to another Service is not adopted", async () => {
  const { team, untilStatus, routes } = await withOldRoute({
    backendRefs: ["old", "shop"].map((name) => ({ name, port: 8080 })),
  });
  await team.apply("agent:1", { route: { adopt: "old" } });
  await untilStatus({ reason: "CannotAdopt", replicas: 2 });
  expect(await routes()).toEqual({ old: ["old", "shop"] });
});

it("an adopted route that is deleted comes back with its name and the labels that a policy selects", async () => {
  const { team, attach, serve } = await withOldRoute();
  await attach("SecurityPolicy", { ...SELECTING, ...LOGIN });
  await serve("agent:1", { route: { adopt: "old", labels: { login: "required" } } });
  await team.kubectl("delete", "httproute/old");
  await expect
    .poll(() => cluster.api.find(HTTP_ROUTE, team.namespace, "old"))
    .toMatchObject({ metadata: { labels: { login: "required" } } });
});

it("each variant's Service has a copy of the team's policies, which follows their changes", async () => {
  const { team, server, api, attach, serve, rollOut } = await withOldRoute();
  const original = await attach("GCPBackendPolicy", { targetRef: TO_SERVICE, ...IAP });
  await attach("UpstreamSettingsPolicy", { targetRefs: [TO_SERVICE], keepAlive: { connections: 8 } });
  const byService = async (kind = "GCPBackendPolicy") => {
    const policies = await cluster.api.list(KINDS[kind], team.namespace, "scoregate.dev/variant");
    return Object.fromEntries(
      policies.map(({ spec: { targetRef, targetRefs, ...rest } }) => [
        (targetRef ?? targetRefs[0]).name,
        rest,
      ]),
    );
  };
  const options = { route: { adopt: "old", policiesFrom: "old" } };
  await serve("agent:1", options);
  await team.kubectl("delete", "service/old", "deployment/old");
  const rollout = await rollOut("agent:2", options);
  const [baseline, canary] = [rollout.baseline, rollout.canary].map(({ id }) => `support-${id}`);
  expect(await byService()).toEqual({ [baseline]: IAP, [canary]: IAP });
  expect((await byService("UpstreamSettingsPolicy"))[canary]).toEqual({ keepAlive: { connections: 8 } });

  const changed = { default: { iap: IAP.default.iap } };
  await cluster.api.replace(KINDS.GCPBackendPolicy, {
    ...original,
    spec: { targetRef: TO_SERVICE, ...changed },
  });
  server.clock.skip("10s");
  await expect.poll(byService).toEqual({ [baseline]: changed, [canary]: changed });
  await api.fail(rollout);
  await expect.poll(byService).toEqual({ [baseline]: changed });
});

it("a canary whose Service cannot be given a policy gets no traffic", async () => {
  const { team, api, serve, rollOut, untilStatus } = await withController(cluster);
  await cluster.api.create(KINDS.GCPBackendPolicy, {
    metadata: { name: "guard", namespace: team.namespace },
    spec: { targetRef: { ...TO_SERVICE, name: "support" }, ...IAP },
  });
  await serve("agent:1");
  const resource = "count/gcpbackendpolicies.networking.gke.io";
  const quota = await cluster.api.create(QUOTA, {
    metadata: { name: "full", namespace: team.namespace },
    spec: { hard: { [resource]: "2" } },
  });
  await cluster.api.replace(
    QUOTA,
    { ...quota, status: { hard: quota.spec.hard, used: quota.spec.hard } },
    "/status",
  );

  const rollout = await rollOut("agent:2", {}, "starting");
  await team.kubectl("wait", `deployment/support-${rollout.canary.id}`, "--for=condition=Available");
  await team.apply("agent:2", { replicas: 3 });
  await untilStatus({ reason: "Refused", replicas: 3, phase: "starting" });
  expect(await team.shares()).toEqual({ "agent:1": 100 });
  await team.kubectl("delete", "quota/full");
  await api.until(rollout, { phase: "testing" });
});

it("policies that cannot be written hold up no rollback, and keep no traffic on a canary with no pod", async () => {
  const { team, server, api, attach, serve, rollOut, untilShares } = await withOldRoute();
  const original = await attach("GCPBackendPolicy", { targetRef: TO_SERVICE, ...IAP });
  const options = { route: { adopt: "old", policiesFrom: "old" } };
  await serve("agent:1", options);
  await team.kubectl("delete", "service/old", "deployment/old");
  const rollout = await rollOut("agent:2", options);
  const webhook = {
    name: "down.example.com",
    clientConfig: { url: `https://127.0.0.1:${new URL(server.url).port}` },
    rules: [{ apiGroups: ["networking.gke.io"], apiVersions: ["*"], operations: ["*"], resources: ["*"] }],
    objectSelector: { matchLabels: { "scoregate.dev/variant": rollout.canary.id } },
    sideEffects: "None",
    admissionReviewVersions: ["v1"],
  };
  const kind = "ValidatingWebhookConfiguration";
  const apiVersion = "admissionregistration.k8s.io/v1";
  await cluster.apply({ apiVersion, kind, metadata: { name: "down" }, webhooks: [webhook] });
  onTestFinished(() => cluster.kubectl(["delete", kind, "down"]));
  const relabel = () => team.kubectl("label", "gcpbackendpolicy", "--all", "a=b", "--dry-run=server");
  await expect.poll(() => relabel().catch(String)).toContain("failed calling webhook");
  await cluster.api.replace(KINDS.GCPBackendPolicy, {
    ...original,
    spec: { targetRef: TO_SERVICE, default: {} },
  });

  team.kubelet.limit("agent:2", 0);
  await api.until(rollout, { reason: { code: "canary-away" } });
  await untilShares({ "agent:1": 100 });
  await api.act(rollout, "abort");
  await expect
    .poll(async () => {
      server.clock.skip("1s");
      return api.rollout(rollout);
    })
    .toMatchObject({ phase: "aborted", warning: null });
});
