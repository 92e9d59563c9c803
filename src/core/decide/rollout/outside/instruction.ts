import type { AgentState } from "../agent.ts";
import { outsideDriverOf } from "../driver.ts";
import { freezeOn, type ServerState } from "../read-rollout.ts";
import { hasStartedOver } from "./follow-steps.ts";
import type { ControllerView } from "./view.ts";

/** Whether the controller still works on a canary whose rollout has ended. */
export function mustAbort({ agent, live }: AgentState, view: ControllerView): boolean {
  const { uid, following } = outsideDriverOf(agent) ?? {};
  if (uid !== view.uid || following?.variant !== view.canary) return false;
  return live?.id !== following.rolloutId && !view.isAborted;
}

/** Whether the controller may leave the step that it is on. */
export function mayGoOn({ agent, live }: AgentState, view: ControllerView, server: ServerState): boolean {
  const { uid, following } = outsideDriverOf(agent) ?? {};
  if (!live || uid !== view.uid || live.id !== following?.rolloutId || live.canary.id !== view.canary)
    return false;
  if (!view.progress || view.isAborted || hasStartedOver(live, view) || freezeOn(agent, server)) return false;
  return live.phase === "starting" && live.step > view.progress.step;
}

/** Whether a person has retried the canary that the controller holds as aborted. It begins from no traffic. */
export function mustRetry({ agent, live }: AgentState, view: ControllerView): boolean {
  const { uid, following } = outsideDriverOf(agent) ?? {};
  const isRetry = uid === view.uid && !following && live?.phase === "starting";
  return isRetry && live.canary.id === view.canary && view.isAborted && view.isWithdrawn;
}
