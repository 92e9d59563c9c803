import type { Agent } from "../../core/decide/rollout/agent.ts";
import type { TargetReport } from "../../core/decide/rollout/react.ts";

/**
 * Where a driver's splits take effect. A target that takes time watches the store for changed agents, works
 * toward `agent.desired`, and signals the agent when its report would differ.
 */
export interface Target {
  /** What is known now of `agent.desired`. It is asked inside a transaction, so it must not wait or act. */
  report(agent: Agent): TargetReport;
}

/** Clients assign from the split themselves, so a split is applied as soon as it is stored. */
export const clientTarget: Target = { report: () => ({ kind: "applied" }) };
