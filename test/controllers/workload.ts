import { readFileSync } from "node:fs";
import { parseAllDocuments } from "yaml";
import { EVENT, POD, RESOURCE_KINDS } from "../../src/integrations/kubernetes/kinds.ts";
import { dataPath } from "../support/data.ts";
import { INGRESS, WEIGHT } from "./stand-ins/route.ts";

const EXAMPLES = { argo: "examples/argo-rollouts/support.yaml", flagger: "examples/flagger/support.yaml" };
const CANARY_INGRESS = { argo: "support-support-canary", flagger: "support-canary" };
const NAMESPACE = { apiVersion: "v1", kind: "Namespace", plural: "namespaces" };
export const POLICY = "scoregate.dev/policy";

export async function installCrds(cluster) {
  await cluster.kubectl(["apply", "--server-side", "-f", dataPath("controllers")]);
  await cluster.kubectl(["wait", "crd", "--all", "--for", "condition=Established"]);
}

/** An example's objects, with no least time for a step, and with its hooks pointed at `url`. */
export function exampleObjects(driver, namespace, url) {
  const text = readFileSync(EXAMPLES[driver], "utf8").replaceAll("http://scoregate.scoregate:7420", url);
  const objects = parseAllDocuments(text).map((document) => document.toJS());
  objects[0].metadata.annotations[POLICY] += "step: { minDuration: 0s }\n";
  const token = {
    apiVersion: "v1",
    kind: "Secret",
    metadata: { name: "support" },
    stringData: { SCOREGATE_TOKEN: "none" },
  };
  return [...objects, token].map((object) => ({ ...object, metadata: { ...object.metadata, namespace } }));
}

/** A controller's example in a namespace of its own. `edit` changes its resource before it is applied. */
export async function createWorkload(cluster, driver, namespace, url, edit = () => {}) {
  const { api } = cluster;
  const kind = RESOURCE_KINDS[driver];
  const [resource, ...rest] = exampleObjects(driver, namespace, url);
  edit(resource);
  await api.create(NAMESPACE, { metadata: { name: namespace } });
  await cluster.apply(...rest, resource);
  const kubectl = (...args) => cluster.kubectl(["--namespace", namespace, ...args]);
  const metadata = { namespace, name: "support" };

  return {
    namespace,
    agent: `${namespace}.support`,
    kubectl,
    resource: () => api.find(kind, namespace, "support"),
    patch: (fields) => api.merge(kind, { ...fields, metadata: { ...metadata, ...fields.metadata } }),
    patchStatus: (status) => api.merge(kind, { metadata, status }, "/status"),
    setImage(image) {
      const patch = [{ op: "replace", path: "/spec/template/spec/containers/0/image", value: image }];
      const target = driver === "argo" ? "rollout/support" : "deployment/support";
      return kubectl("patch", target, "--type=json", "--patch", JSON.stringify(patch));
    },
    setPrompt: (prompt) =>
      kubectl("patch", "configmap/support-prompt", "--patch", JSON.stringify({ data: { prompt } })),
    /** The canary's percentage, as the router is told it. */
    async route() {
      const ingress = await api.find(INGRESS, namespace, CANARY_INGRESS[driver]);
      return Number(ingress?.metadata.annotations[WEIGHT] ?? 0);
    },
    /** Scoregate's Events on the resource. */
    async events() {
      const events = await api.list(EVENT, namespace, "");
      return events.filter(
        ({ source, involvedObject }) =>
          source?.component === "scoregate" && involvedObject.kind === kind.kind,
      );
    },
    /** An arm's pods, each with the SCOREGATE_VARIANT that a kubelet would give it. */
    async pods(rollout, arm) {
      const label = { baseline: "app=support-primary", canary: "app=support" }[arm];
      const selector = driver === "argo" ? `rollouts-pod-template-hash=${rollout[arm].id}` : label;
      return (await api.list(POD, namespace, selector)).map((pod) => {
        const { fieldPath } = pod.spec.containers[0].env.find(({ name }) => name === "SCOREGATE_VARIANT")
          .valueFrom.fieldRef;
        return { ...pod, variant: pod.metadata.labels[fieldPath.split("'")[1]] };
      });
    },
  };
}
