import { copyFileSync, readFileSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { describe, expect, it } from "vitest";
import { parseAllDocuments } from "yaml";
import { policySchema } from "../../src/core/decide/policy/policy.ts";
import { SHIPPED_POLICIES, shippedPolicy } from "../../src/core/decide/policy/shipped.ts";
import { parseYaml } from "../../src/core/parsing/yaml.ts";
import { configSchema } from "../../src/server/config.ts";
import { scoresOf } from "../support/api.ts";
import { scratchFile } from "../support/files.ts";
import { testServer } from "../support/server.ts";
import { testTeam, useCluster } from "./setup.ts";
import { runTool } from "./tools.ts";

const cluster = useCluster();
const CHART = "charts/scoregate";
const EVERYTHING =
  "monitoring.serviceMonitor.enabled=true,monitoring.alertRules=true,monitoring.grafanaDashboard=true,monitoring.labels.team=a";

async function render(settings) {
  const documents = parseAllDocuments(
    await runTool("helm", ["template", "scoregate", CHART, "--set", settings]),
  );
  return documents.map((document) => document.toJS()).filter(Boolean);
}

describe("the chart", () => {
  it.each([
    "replicas=1",
    EVERYTHING,
    "replicas=3,postgres.secretKey=URL",
    "kubernetes.namespaces={a,b}",
    "kubernetes.enabled=false",
  ])("passes helm lint with %s, and its config is one that the server takes", async (settings) => {
    expect(await runTool("helm", ["lint", "--strict", CHART, "--set", settings])).toContain(
      "0 chart(s) failed",
    );
    const text = (await render(settings)).find(({ data }) => data?.["scoregate.yaml"]).data["scoregate.yaml"];
    const env = new Proxy({}, { get: (_, name) => name });
    expect(parseYaml({ name: "config", text, env }, configSchema).tokens[0].token).toBe("OPERATOR_TOKEN");
  });

  it.each([
    ["replicas=2", "More than one replica needs PostgreSQL"],
    ["tokens=null", "tokens"],
    ["config.tokens[0].token=plain", "tokens"],
    ["replica=2", "replica"],
  ])("refuses %s", async (settings, cause) => {
    await expect(render(settings)).rejects.toThrow(cause);
  });

  it("without Kubernetes gives the server no access to the cluster", async () => {
    const objects = await render("kubernetes.enabled=false");
    expect(objects.filter(({ kind }) => kind.includes("Role"))).toEqual([]);
    expect(
      objects.find(({ kind }) => kind === "Deployment").spec.template.spec.automountServiceAccountToken,
    ).toBe(false);
  });

  it("mounts a CA, leaves the ids to the cluster, and starts frozen, when asked to", async () => {
    const settings = [
      "frozen=true,podSecurityContext.runAsUser=null,podSecurityContext.runAsGroup=null,podSecurityContext.fsGroup=null",
      "extraVolumes[0].name=ca,extraVolumes[0].configMap.name=ca,extraVolumeMounts[0].name=ca,extraVolumeMounts[0].mountPath=/etc/ca",
      "extraEnv[0].name=NODE_EXTRA_CA_CERTS,extraEnv[0].value=/etc/ca/ca.crt",
    ];
    const deployment = (await render(settings.join())).find(({ kind }) => kind === "Deployment");
    const { securityContext, containers, volumes } = deployment.spec.template.spec;
    expect(securityContext).toEqual({ runAsNonRoot: true, seccompProfile: { type: "RuntimeDefault" } });
    expect([
      volumes.at(-1).name,
      containers[0].volumeMounts.at(-1).mountPath,
      containers[0].env[0].value,
      containers[0].args.at(-1),
    ]).toEqual(["ca", "/etc/ca", "/etc/ca/ca.crt", "--frozen"]);
    expect(
      await cluster.kubectl(["apply", "--dry-run=server", "-f", "-"], JSON.stringify(deployment)),
    ).toContain("dry run");
  });

  it("has a configuration that brings Kustomize's generated names to an AgentRollout", async () => {
    const uses = (name) => ({
      envFrom: [{ configMapRef: { name } }, { secretRef: { name } }],
      env: [{ valueFrom: { configMapKeyRef: { name } } }, { valueFrom: { secretKeyRef: { name } } }],
    });
    const volumes = [
      { configMap: { name: "made" } },
      { secret: { secretName: "made" } },
      { projected: { sources: [{ configMap: { name: "made" } }, { secret: { name: "made" } }] } },
    ];
    const spec = {
      sharedConfigMaps: ["made"],
      template: { spec: { containers: [uses("made")], initContainers: [uses("made")], volumes } },
    };
    const file = scratchFile(
      "agent.yaml",
      JSON.stringify({
        apiVersion: "scoregate.dev/v1alpha1",
        kind: "AgentRollout",
        metadata: { name: "support" },
        spec,
      }),
    );
    const generator = [{ name: "made", literals: ["a=b"] }];
    const kustomization = {
      resources: ["agent.yaml"],
      configurations: ["kustomize.yaml"],
      configMapGenerator: generator,
      secretGenerator: generator,
    };
    writeFileSync(join(dirname(file), "kustomization.yaml"), JSON.stringify(kustomization));
    copyFileSync(`${CHART}/files/kustomize.yaml`, join(dirname(file), "kustomize.yaml"));

    const objects = parseAllDocuments(await runTool("kubectl", ["kustomize", dirname(file)])).map((one) =>
      one.toJS(),
    );
    const text = JSON.stringify(objects.find(({ kind }) => kind === "AgentRollout"));
    const usesOf = (kind) => text.split(objects.find((one) => one.kind === kind).metadata.name).length - 1;
    expect([usesOf("ConfigMap"), usesOf("Secret"), text.includes('"made"')]).toEqual([7, 6, false]);
  });

  it("has a pod that the restricted security profile admits", async () => {
    const team = await testTeam(cluster);
    await cluster.kubectl([
      "label",
      "namespace",
      team.namespace,
      "pod-security.kubernetes.io/enforce=restricted",
    ]);
    const { spec } = (await render("replicas=1")).find(({ kind }) => kind === "Deployment").spec.template;
    expect(
      await cluster.apply({
        apiVersion: "v1",
        kind: "Pod",
        metadata: { name: "a", namespace: team.namespace },
        spec,
      }),
    ).toContain("created");
    expect(spec.containers[0].securityContext.readOnlyRootFilesystem).toBe(true);
  });

  it("has alert rules and dashboard queries that pass promtool, on metrics that the server has", async () => {
    const objects = await render(EVERYTHING);
    const { groups } = objects.find(({ kind }) => kind === "PrometheusRule").spec;
    const { panels } = JSON.parse(
      objects.find(({ data }) => data?.["scoregate.json"]).data["scoregate.json"],
    );
    const queries = {
      name: "panels",
      rules: panels.map(({ id, targets }) => ({ record: `panel_${id}`, expr: targets[0].expr })),
    };
    const rules = JSON.stringify({ groups: [...groups, queries] });
    expect(await runTool("promtool", ["check", "rules", scratchFile("rules.yaml", rules)])).toContain(
      "SUCCESS",
    );

    const server = await testServer();
    await server.start("v2");
    await server.scores([...scoresOf("v1", [3], 5), ...scoresOf("v2", [3], 5)]);
    const metrics = await server.get("/metrics");
    await runTool(
      "promtool",
      ["check", "metrics"],
      `${metrics
        .split("\n")
        .filter((line) => line.includes("scoregate_"))
        .join("\n")}\n`,
    );
    expect(rules.match(/scoregate_\w+/g).filter((name) => !metrics.includes(`# TYPE ${name} `))).toEqual([]);
  });

  it.each([
    ["nil", "Progressing"],
    ['{observedGeneration = 1, conditions = {{type = "Ready", status = "True"}}}', "Progressing"],
    ['{observedGeneration = 2, conditions = {{type = "Ready", status = "True"}}}', "Progressing"],
    [
      '{observedGeneration = 2, conditions = {{type = "Ready", status = "True"}, {type = "Promoted", status = "True"}}}',
      "Healthy",
    ],
    [
      '{observedGeneration = 2, conditions = {{type = "Ready", status = "False"}, {type = "Stalled", status = "True"}}}',
      "Degraded",
    ],
    [
      '{observedGeneration = 2, phase = "paused", conditions = {{type = "Reconciling", status = "True"}}}',
      "Suspended",
    ],
  ])("has a health script that reads the status %s as %s", async (status, health) => {
    const script = `obj = {metadata = {generation = 2}, status = ${status}} print(dofile("${CHART}/files/argocd-health.lua").status)`;
    expect(await runTool("lua", ["-e", script])).toBe(`${health}\n`);
  });
});

describe("kubectl apply", () => {
  const dryRun = (resource) =>
    cluster.kubectl(["apply", "--dry-run=server", "--namespace=default", "-f", "-"], resource);
  const withSpec = (spec) =>
    JSON.stringify({
      apiVersion: "scoregate.dev/v1alpha1",
      kind: "AgentRollout",
      metadata: { name: "a" },
      spec: { template: {}, route: { parentRefs: [{ name: "edge" }] }, ...spec },
    });

  it.each([
    [{ gate: { maxdrop: 0.1 } }, "maxdrop"],
    [{ steps: [120] }, "steps"],
    [{ steps: [100, 50] }, "100 can only be the last step"],
    [{ steps: [100], holdback: 0 }, "would test nothing"],
    [{ scale: { min: 5 } }, "max must be above min"],
    [{ gate: { maxDrop: 3 } }, "smaller than the scale's range"],
    [{ gate: { maxInteractions: 100 } }, "at least minInteractions"],
    [{ step: { maxDuration: "0s" } }, "longer than 0s"],
    [{ step: { readyWithin: "0m" } }, "longer than 0s"],
    [{ step: { minDuration: "soon" } }, "minDuration"],
    [{ approveBefore: [30] }, "must name steps of this policy"],
    [{ gate: { adjustForSubjects: true } }, "needs a shadow step"],
  ])("refuses the policy %j, as the server does", async (policy, cause) => {
    expect(policySchema.safeParse(policy).success).toBe(false);
    await expect(dryRun(withSpec({ policy }))).rejects.toThrow(cause);
  });

  it.each([
    [{ policy: { steps: ["shadow", 50] } }, "spec.policy.steps[0]"],
    [{ policyName: "small-team" }, "small-team has a shadow step"],
    [{ policy: { audience: { never: { plan: "enterprise" } } } }, "knows no subject's attributes"],
  ])("refuses %j, which a route cannot carry out", async (spec, cause) => {
    await expect(dryRun(withSpec(spec))).rejects.toThrow(cause);
  });

  it("takes the other shipped policies, and the examples in the docs", async () => {
    const examples = [
      ...readFileSync("docs/kubernetes.md", "utf8").matchAll(/^```yaml resource\n(.*?)^```/gms),
    ].map(([, text]) => text);
    const policies = [
      ...SHIPPED_POLICIES.filter((name) => name !== "small-team").map(shippedPolicy),
      { guardrails: { judges: false, metrics: { cost: false, toxicity: { maxRise: 0.02 } } } },
      { scale: { min: 0, max: 1 }, approveBefore: [20, 100] },
    ];
    expect(examples).not.toEqual([]);
    for (const resource of [
      ...examples,
      withSpec({ policyName: "strict" }),
      ...policies.map((policy) => withSpec({ policy })),
    ]) {
      expect(await dryRun(resource)).toContain("created");
    }
  });
});
