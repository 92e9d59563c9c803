import { mkdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, it } from "vitest";
import { HEALTH_CHECK } from "../../src/integrations/kubernetes/kinds.ts";
import { scratchFolder } from "../support/files.ts";
import { anyShapeCrd, USES_PROMPT, useCluster, withController } from "./setup.ts";

const cluster = useCluster();

it("helm upgrade --wait succeeds once the gate has the rollout, and so undoes nothing", async () => {
  const { team, server, untilStatus } = await withController(cluster);
  const chart = scratchFolder();
  mkdirSync(join(chart, "templates"));
  writeFileSync(join(chart, "Chart.yaml"), "apiVersion: v2\nname: support\nversion: 1.0.0\n");
  const upgrade = async (image) => {
    writeFileSync(join(chart, "templates/agent.yaml"), JSON.stringify(team.resourceFor(image)));
    const flags = [
      "--namespace",
      team.namespace,
      "--install",
      "--wait",
      "--rollback-on-failure",
      "--timeout",
      "40s",
    ];
    return cluster.helm("upgrade", "support", chart, ...flags);
  };
  await upgrade("agent:1");
  expect(await team.status()).toMatchObject({ reason: "Serving" });
  await upgrade("agent:2");
  const { rolloutId } = await team.status();
  expect(await server.rollout({ id: rolloutId })).toMatchObject({ phase: "testing" });

  await server.act({ id: rolloutId }, "promote", "why");
  await team.kubectl("wait", "agentrollout/support", "--for", "condition=Promoted", "--timeout", "30s");
  await untilStatus({ phase: "promoted" });
});

it("a shared ConfigMap is not copied, and a change to it starts no rollout", async () => {
  const { team, api, serve, untilStatus } = await withController(cluster);
  const options = { ...USES_PROMPT, sharedConfigMaps: ["prompt"] };
  await cluster.apply(team.promptFor("old"));
  const { baseline } = await serve("agent:1", options);
  await cluster.apply(team.promptFor("new"));
  await team.apply("agent:1", { ...options, replicas: 3 });
  await untilStatus({ replicas: 3, reason: "Serving", template: baseline });
  expect((await api.get("/v1/rollouts")).items).toEqual([]);
  const mounted = "--output=jsonpath={.spec.template.spec.volumes[0].configMap.name}";
  expect(await team.kubectl("get", `deployment/support-${baseline}`, mounted)).toBe("prompt");
});

it("someone else's Service that would reach the canary keeps its rollout from starting, unless it is for another port", async () => {
  const { team, serve, untilStatus, server } = await withController(cluster);
  const service = (name, port) => ({
    apiVersion: "v1",
    kind: "Service",
    metadata: { name, namespace: team.namespace },
    spec: { selector: { app: "support" }, ports: [{ port }] },
  });
  await cluster.apply(service("support-old", 8080), service("support-metrics", 9090));
  await serve("agent:1");
  await team.apply("agent:2");
  const { conditions } = await untilStatus({ reason: "ServiceBypassesRoute" });
  expect([conditions[0].message, await team.sizes()]).toEqual([
    expect.stringContaining("support-old"),
    { "agent:1": 2 },
  ]);

  await team.kubectl("annotate", "service/support-old", "scoregate.dev/allow-canary=true");
  server.clock.skip("10s");
  await untilStatus({ phase: "testing" });
});

// Last, since its CRD stays.
it("where the cluster has GKE's HealthCheckPolicy, each variant's Service gets one from its readiness probe", async () => {
  await cluster.apply(anyShapeCrd(HEALTH_CHECK));
  const { team, api, serve, rollOut } = await withController(cluster);
  await serve("agent:1");
  const ports = [
    { name: "metrics", containerPort: 9090 },
    { name: "http", containerPort: 8080 },
  ];
  const containers = [
    { name: "agent", image: "agent:2", ports, readinessProbe: { httpGet: { path: "/ready", port: "http" } } },
  ];
  const rollout = await rollOut("agent:2", { pod: { containers } });
  const checks = async () => {
    const policies = await cluster.api.list(HEALTH_CHECK, team.namespace, "");
    return Object.fromEntries(policies.map(({ spec }) => [spec.targetRef.name, spec.default.config]));
  };
  const ofBaseline = {
    [`support-${rollout.baseline.id}`]: {
      type: "TCP",
      tcpHealthCheck: { portSpecification: "USE_SERVING_PORT" },
    },
  };
  expect(await checks()).toEqual({
    ...ofBaseline,
    [`support-${rollout.canary.id}`]: {
      type: "HTTP",
      httpHealthCheck: { portSpecification: "USE_FIXED_PORT", port: 8080, requestPath: "/ready" },
    },
  });
  await api.fail(rollout);
  await expect.poll(checks).toEqual(ofBaseline);
});
