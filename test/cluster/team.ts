import { once } from "node:events";
import { get } from "node:http";
import { text } from "node:stream/consumers";
import { setTimeout as sleep } from "node:timers/promises";
import { parse } from "yaml";
import {
  AGENT_ROLLOUT,
  CONFIG_MAP,
  DEPLOYMENT,
  EVENT,
  HTTP_ROUTE,
} from "../../src/integrations/kubernetes/kinds.ts";
import { startKubelet } from "./kubelet.ts";

/** Installs the chart, and gives its config and a kubeconfig for its own service account. */
export async function installChart(cluster, release, values = {}) {
  const flags = Object.entries(values).flatMap(([key, value]) => [
    "--set-json",
    `${key}=${JSON.stringify(value)}`,
  ]);
  await cluster.helm(
    "install",
    release,
    "charts/scoregate",
    "--namespace",
    "scoregate",
    "--create-namespace",
    ...flags,
  );
  const token = (await cluster.kubectl(["--namespace", "scoregate", "create", "token", release])).trim();
  const { data } = await cluster.api.find(CONFIG_MAP, "scoregate", release);
  return { config: parse(data["scoregate.yaml"]), token, kubeconfig: cluster.kubeconfigFor(token) };
}

let teams = 0;

/** A namespace with its own hostname, in which an AgentRollout named `support` is applied and looked at. */
export async function createTeam(cluster, namespace = `team-${++teams}`) {
  const { api } = cluster;
  await api.create(
    { apiVersion: "v1", kind: "Namespace", plural: "namespaces" },
    { metadata: { name: namespace } },
  );
  const kubelet = cluster.hasNode ? null : startKubelet(cluster, namespace);
  const host = `${namespace}.example.com`;
  const route = { parentRefs: [{ name: "edge", namespace: "default" }], hostnames: [host], drain: "1s" };

  const team = {
    namespace,
    kubelet,
    agent: `${namespace}.support`,
    kubectl: (...args) => cluster.kubectl(["--namespace", namespace, ...args]),
    resourceFor: (image, { name = "support", annotations, route: extra, pod, ...spec } = {}) => ({
      apiVersion: AGENT_ROLLOUT.apiVersion,
      kind: "AgentRollout",
      metadata: { name, namespace, annotations },
      spec: {
        replicas: 2,
        policy: { step: { minDuration: "0s" } },
        route: { ...route, ...extra },
        template: {
          metadata: { labels: { app: name } },
          spec: { containers: [{ name: "agent", image, ports: [{ containerPort: 8080 }] }], ...pod },
        },
        ...spec,
      },
    }),
    promptFor: (prompt) => ({
      apiVersion: "v1",
      kind: "ConfigMap",
      metadata: { name: "prompt", namespace, labels: { "app.kubernetes.io/instance": "gitops" } },
      data: { prompt },
    }),
    apply: (image, options) => cluster.apply(team.resourceFor(image, options)),
    status: async (name = "support") => (await api.find(AGENT_ROLLOUT, namespace, name)).status,
    route: () => api.find(HTTP_ROUTE, namespace, "support"),
    events: async () =>
      (await api.list(EVENT, namespace, "")).filter(
        ({ involvedObject }) => involvedObject.kind === "AgentRollout",
      ),
    /** Each image's `spec.replicas`. */
    async sizes() {
      const deployments = await api.list(DEPLOYMENT, namespace, "");
      return Object.fromEntries(
        deployments.map(({ spec }) => [spec.template.spec.containers[0].image, spec.replicas]),
      );
    },
    /** One request through Traefik. It rejects unless a pod answers in full. */
    async request(headers, path = "/") {
      const [response] = await once(
        get({ host: "127.0.0.1", port: cluster.gatewayPort, path, headers: { host, ...headers } }),
        "response",
      );
      const body = await text(response);
      if (response.statusCode !== 200) throw new Error(`${response.statusCode} ${body}`);
      return { ...JSON.parse(body), cookies: response.headers["set-cookie"] };
    },
    /** How many of 100 requests each image answered. */
    async shares(headers) {
      const counts = {};
      for (let sent = 0; sent < 100; sent++) {
        const { image } = await team.request(headers);
        counts[image] = (counts[image] ?? 0) + 1;
      }
      return counts;
    },
    /** Steady requests until `stop`, for half an hour at most. */
    startTraffic(gapMs = 20, path = "/") {
      const traffic = { replies: [], failures: [], until: Date.now() + 1_800_000 };
      const done = (async () => {
        while (Date.now() < traffic.until) {
          const sentAt = performance.now();
          await team.request({}, path).then(
            (reply) => traffic.replies.push({ ...reply, sentAt }),
            (error) => traffic.failures.push(error.message),
          );
          await sleep(gapMs);
        }
      })();
      const stop = () => {
        traffic.until = 0;
        return done;
      };
      return Object.assign(traffic, { stop });
    },
  };
  return team;
}
