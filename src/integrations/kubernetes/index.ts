import { declarationOf } from "../../core/decide/rollout/driver.ts";
import type { TargetReport } from "../../core/decide/rollout/react.ts";
import type { Decided } from "../../engine/controller/save.ts";
import type { Transaction } from "../../store/store.ts";
import type { DriverIntegration } from "../integration.ts";
import type { ClusterConnection } from "./cluster.ts";
import type { KubernetesConfig } from "./config.ts";
import { enqueueEvent } from "./events.ts";

const NO_CLUSTER: TargetReport = { kind: "pending", note: "The server's config has no kubernetes section." };

export function agentRolloutIntegration(config: KubernetesConfig | undefined): DriverIntegration {
  let cluster: ClusterConnection | undefined;
  return {
    target: { report: (agent) => cluster?.target.report(agent) ?? NO_CLUSTER },
    listener: {
      async onDecision(transaction: Transaction, { decision, agent }: Decided): Promise<void> {
        const declared = declarationOf(agent);
        if (declared) await enqueueEvent(transaction, decision, declared.uid);
      },
    },
    work: {
      async load(): Promise<void> {
        // The client library is large, so only a server with a cluster loads it.
        if (config) cluster = (await import("./cluster.ts")).connectCluster(config);
      },
      jobHandlers: () => (cluster ? [cluster.events] : []),
      lead: (parts) => (cluster ? [cluster.lead(parts)] : []),
    },
  };
}
