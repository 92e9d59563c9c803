import type { Agent } from "../../core/decide/rollout/agent.ts";
import type { TargetReport } from "../../core/decide/rollout/react.ts";
import type { Target } from "../../engine/controller/target.ts";
import type { JobHandler } from "../../engine/jobs/outcome.ts";
import { loadAccess } from "./access.ts";
import { createApi, type KubeApi } from "./api.ts";
import type { KubernetesConfig } from "./config.ts";
import { eventHandler } from "./events.ts";
import { type ManagerParts, startManager } from "./manager.ts";
import type { Reports } from "./reconcile-agent.ts";

export interface ClusterConnection {
  api: KubeApi;
  target: Target;
  events: JobHandler;
  /** The leader's work. Returns the way to stop. */
  lead(parts: Pick<ManagerParts, "store" | "clock" | "log" | "controller">): () => Promise<void>;
}

export async function connectCluster({
  namespaces,
  controllers,
  kubeconfig = process.env.KUBECONFIG,
}: KubernetesConfig): Promise<ClusterConnection> {
  const access = await loadAccess(kubeconfig);
  const api = createApi(access);
  const reports: Reports = new Map();
  const report = (agent: Agent): TargetReport => {
    const last = reports.get(agent.name);
    const isCurrent = last && (last.revision === undefined || last.revision === agent.desired.revision);
    return isCurrent ? last.report : { kind: "pending", note: null };
  };
  return {
    api,
    target: { report },
    events: eventHandler(api),
    lead: (parts) => startManager({ ...parts, api, access, namespaces, controllers, reports }),
  };
}
