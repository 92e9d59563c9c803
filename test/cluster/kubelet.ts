import { once } from "node:events";
import { createServer } from "node:http";
import { systemClock } from "../../src/core/time/clock.ts";
import { createTask } from "../../src/core/time/task.ts";
import { CONFIG_MAP, SERVICE } from "../../src/integrations/kubernetes/kinds.ts";
import { watchUntil } from "../../src/integrations/kubernetes/watch.ts";

const POD = { apiVersion: "v1", kind: "Pod", plural: "pods" };
const SLICE = { apiVersion: "discovery.k8s.io/v1", kind: "EndpointSlice", plural: "endpointslices" };

const isReady = (pod) =>
  pod.status.conditions?.some(({ type, status }) => type === "Ready" && status === "True") ?? false;

/**
 * Plays the kubelet's part in one namespace, since no container can run here. A Service with a
 * healthy pod gets a local server, which answers with what that pod was given. When its last pod
 * goes, so does the server, with any request under way. `limits` caps an image's healthy pods.
 */
export function startKubelet({ api, access }, namespace) {
  const kubelet = { limits: new Map(), streams: [] };
  const servers = new Map();

  const serve = async (service, pod) => {
    const [{ image, env }] = pod.spec.containers;
    const mounted = pod.spec.volumes?.[0].configMap.name;
    const prompt = mounted && (await api.find(CONFIG_MAP, namespace, mounted)).data.prompt;
    const identity = Object.fromEntries(env.map(({ name, value }) => [name, value]));
    const reply = JSON.stringify({
      image,
      prompt,
      agent: identity.SCOREGATE_AGENT,
      variant: identity.SCOREGATE_VARIANT,
    });
    const server = createServer((request, response) => {
      if (request.url !== "/stream") return response.end(reply);
      response.write(" ");
      kubelet.streams.push(() => response.end(reply));
    });
    await once(server.listen(0, "127.0.0.1"), "listening");
    const { name, uid } = service.metadata;
    const metadata = {
      name: `${name}-${server.address().port}`,
      namespace,
      labels: { "kubernetes.io/service-name": name },
    };
    const ports = [{ name: "http", port: server.address().port }];
    const endpoints = [{ addresses: ["127.0.0.1"], conditions: { ready: true } }];
    servers.set(uid, {
      server,
      slice: await api.create(SLICE, { metadata, addressType: "FQDN", endpoints, ports }),
    });
  };
  const close = ({ server }) => server.close().closeAllConnections();

  const sync = async () => {
    const [services, pods] = await Promise.all([
      api.list(SERVICE, namespace, ""),
      api.list(POD, namespace, ""),
    ]);
    const serving = new Set();
    for (const service of services) {
      const selected = pods
        .filter(({ metadata }) =>
          Object.entries(service.spec.selector ?? { none: "" }).every(
            ([key, value]) => metadata.labels[key] === value,
          ),
        )
        .sort((left, right) => isReady(right) - isReady(left));
      const healthy = selected.slice(0, kubelet.limits.get(selected[0]?.spec.containers[0].image));
      if (healthy.length > 0) serving.add(service.metadata.uid);
      if (healthy.length > 0 && !servers.has(service.metadata.uid)) await serve(service, healthy[0]);
      for (const pod of selected.filter((one) => isReady(one) !== healthy.includes(one))) {
        const conditions = [
          {
            type: "Ready",
            status: isReady(pod) ? "False" : "True",
            lastTransitionTime: "2020-01-01T00:00:00Z",
          },
        ];
        await api.replace(POD, { ...pod, status: { phase: "Running", conditions } }, "/status");
      }
    }
    for (const [uid, entry] of servers) {
      if (serving.has(uid)) continue;
      close(entry);
      await api.remove(SLICE, entry.slice);
      servers.delete(uid);
    }
    return Infinity;
  };

  // A failed sync is a conflict or an outage of the API server, and is run again.
  const alarm = createTask(systemClock, sync, () => {}, 20);
  const stopping = new AbortController();
  for (const plural of ["pods", "services"]) {
    const watcher = {
      path: `/api/v1/namespaces/${namespace}/${plural}`,
      onChange: alarm.wake,
      onConnect: alarm.wake,
      onFailure() {},
    };
    void watchUntil(access, watcher, stopping.signal);
  }
  return Object.assign(kubelet, {
    limit(image, pods) {
      kubelet.limits.set(image, pods);
      alarm.wake();
    },
    async stop() {
      stopping.abort();
      await alarm.stop();
      servers.forEach(close);
    },
  });
}
