export interface Kind {
  apiVersion: string;
  kind: string;
  plural: string;
}

export const GROUP = "scoregate.dev";
export const GATEWAY_GROUP = "gateway.networking.k8s.io";

export const AGENT_ROLLOUT = {
  apiVersion: `${GROUP}/v1alpha1`,
  kind: "AgentRollout",
  plural: "agentrollouts",
};
export const ARGO_ROLLOUT = { apiVersion: "argoproj.io/v1alpha1", kind: "Rollout", plural: "rollouts" };
export const FLAGGER_CANARY = { apiVersion: "flagger.app/v1beta1", kind: "Canary", plural: "canaries" };
/** The resource that stands for an agent under each driver. */
export const RESOURCE_KINDS = { "agent-rollout": AGENT_ROLLOUT, argo: ARGO_ROLLOUT, flagger: FLAGGER_CANARY };
export const REPLICA_SET = { apiVersion: "apps/v1", kind: "ReplicaSet", plural: "replicasets" };
export const DEPLOYMENT = { apiVersion: "apps/v1", kind: "Deployment", plural: "deployments" };
export const REVISION = { apiVersion: "apps/v1", kind: "ControllerRevision", plural: "controllerrevisions" };
export const SERVICE = { apiVersion: "v1", kind: "Service", plural: "services" };
export const STATEFUL_SET = { apiVersion: "apps/v1", kind: "StatefulSet", plural: "statefulsets" };
export const DAEMON_SET = { apiVersion: "apps/v1", kind: "DaemonSet", plural: "daemonsets" };
export const JOB = { apiVersion: "batch/v1", kind: "Job", plural: "jobs" };
export const NAMESPACE = { apiVersion: "v1", kind: "Namespace", plural: "namespaces" };
export const SECRET = { apiVersion: "v1", kind: "Secret", plural: "secrets" };
export const CONFIG_MAP = { apiVersion: "v1", kind: "ConfigMap", plural: "configmaps" };
export const POD = { apiVersion: "v1", kind: "Pod", plural: "pods" };
export const BUDGET = {
  apiVersion: "policy/v1",
  kind: "PodDisruptionBudget",
  plural: "poddisruptionbudgets",
};
export const EVENT = { apiVersion: "v1", kind: "Event", plural: "events" };
export const HTTP_ROUTE = { apiVersion: `${GATEWAY_GROUP}/v1`, kind: "HTTPRoute", plural: "httproutes" };
export const HEALTH_CHECK = {
  apiVersion: "networking.gke.io/v1",
  kind: "HealthCheckPolicy",
  plural: "healthcheckpolicies",
};
export const GATEWAY = { apiVersion: `${GATEWAY_GROUP}/v1`, kind: "Gateway", plural: "gateways" };

export interface Metadata {
  name: string;
  namespace: string;
  uid?: string;
  resourceVersion?: string;
  generation?: number;
  deletionTimestamp?: string;
  labels?: Record<string, string>;
  annotations?: Record<string, string>;
  ownerReferences?: { apiVersion: string; kind: string; name: string; uid?: string; controller?: boolean }[];
}

/** An object as JSON, with whatever else its kind has. */
export interface KubeObject {
  metadata: Metadata;
  [field: string]: unknown;
}

export interface Condition {
  type: string;
  status: "True" | "False" | "Unknown";
  reason: string;
  message: string;
  observedGeneration?: number;
  lastTransitionTime: string;
}

export function pathOf({ apiVersion, plural }: Kind, namespace?: string, name?: string): string {
  const root = apiVersion.includes("/") ? "apis" : "api";
  const scope = namespace ? `/namespaces/${encodeURIComponent(namespace)}` : "";
  return `/${root}/${apiVersion}${scope}/${plural}${name ? `/${encodeURIComponent(name)}` : ""}`;
}
