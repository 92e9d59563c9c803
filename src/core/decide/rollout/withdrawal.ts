import type { Agent } from "./agent.ts";
import type { Rollout } from "./rollout.ts";

/** What to tell people while an ended canary may still have traffic, because its target has not followed. */
export function trafficWarning(rollout: Rollout, agent: Agent | undefined): string | null {
  if (!agent || agent.appliedRevision >= (rollout.withdrawnIn ?? 0)) return null;
  const warning = `The route has not been updated, so ${rollout.canary.id} may still be getting traffic.`;
  return agent.targetNote ? `${warning} ${agent.targetNote}` : warning;
}
