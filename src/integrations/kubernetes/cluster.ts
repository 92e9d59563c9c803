import { KubeConfig } from "@kubernetes/client-node";
import type { Agent } from "../../core/decide/rollout/agent.ts";
import type { TargetReport } from "../../core/decide/rollout/react.ts";
import { messageOf, Refusal } from "../../core/refusal.ts";
import type { Target } from "../../engine/controller/target.ts";
import type { JobHandler } from "../../engine/jobs/outcome.ts";
import { createApi } from "./api.ts";
import type { KubernetesConfig } from "./config.ts";
import { eventHandler } from "./events.ts";
import { type ManagerParts, startManager } from "./manager.ts";
import type { Reports } from "./reconcile-agent.ts";

export interface ClusterConnection {
  target: Target;
  events: JobHandler;
  /** The leader's work. Returns the way to stop. */
  lead(parts: Pick<ManagerParts, "store" | "clock" | "log" | "controller">): () => Promise<void>;
}

export function connectCluster({
  namespaces,
  kubeconfig = process.env.KUBECONFIG,
}: KubernetesConfig): ClusterConnection {
  const kubeConfig = loadKubeConfig(kubeconfig);
  const api = createApi(kubeConfig);
  const reports: Reports = new Map();
  const report = (agent: Agent): TargetReport => {
    const last = reports.get(agent.name);
    const isCurrent = last && (last.revision === undefined || last.revision === agent.desired.revision);
    return isCurrent ? last.report : { kind: "pending", note: null };
  };
  return {
    target: { report },
    events: eventHandler(api),
    lead: (parts) => startManager({ ...parts, api, kubeConfig, namespaces, reports }),
  };
}

/** Never the user's own default context: a controller must not take over whichever cluster that happens to be. */
function loadKubeConfig(path: string | undefined): KubeConfig {
  const config = new KubeConfig();
  if (!path && !process.env.KUBERNETES_SERVICE_HOST) {
    throw new Refusal(
      "invalid",
      "kubernetes: this is not a pod, so set kubernetes.kubeconfig or KUBECONFIG.",
    );
  }
  try {
    if (path) config.loadFromFile(path);
    else config.loadFromCluster();
  } catch (error) {
    // A parser's later lines quote the file, which holds credentials.
    throw new Refusal("invalid", `Cannot read ${path}: ${messageOf(error).split("\n")[0]}`);
  }
  return config;
}
