import { declarationOf, outsideDriverOf } from "../../core/decide/rollout/driver.ts";
import type { TargetReport } from "../../core/decide/rollout/react.ts";
import type { Decided } from "../../engine/controller/save.ts";
import type { Target } from "../../engine/controller/target.ts";
import type { Transaction } from "../../store/store.ts";
import type { DriverIntegration } from "../integration.ts";
import type { ClusterConnection } from "./cluster.ts";
import type { ClusterDriver, KubernetesConfig } from "./config.ts";
import { enqueueEvent } from "./events.ts";
import { flaggerHooks } from "./flagger/hooks.ts";

/** The drivers that work through a cluster. They share one connection, whose work goes with the first. */
export function clusterDrivers(
  config: KubernetesConfig | undefined,
): Record<ClusterDriver, DriverIntegration> {
  let cluster: ClusterConnection | undefined;
  const targetOf = (driver: ClusterDriver): Target => {
    const note = config
      ? `The server's kubernetes.controllers lacks ${driver}.`
      : "The server's config has no kubernetes section.";
    const isOn = config?.controllers.includes(driver);
    return {
      report: (agent): TargetReport => (isOn && cluster?.target.report(agent)) || { kind: "pending", note },
    };
  };
  return {
    "agent-rollout": {
      target: targetOf("agent-rollout"),
      listener: {
        async onDecision(transaction: Transaction, { decision, agent }: Decided): Promise<void> {
          const driver = declarationOf(agent) ?? outsideDriverOf(agent);
          if (driver) await enqueueEvent(transaction, decision, driver);
        },
      },
      work: {
        async load(): Promise<void> {
          if (config) cluster = await (await import("./cluster.ts")).connectCluster(config);
        },
        jobHandlers: () => (cluster ? [cluster.events] : []),
        lead: (parts) => (cluster ? [cluster.lead(parts)] : []),
      },
    },
    argo: { target: targetOf("argo") },
    flagger: {
      target: targetOf("flagger"),
      endpoints: flaggerHooks(() => (config?.controllers.includes("flagger") ? cluster?.api : undefined)),
    },
  };
}
