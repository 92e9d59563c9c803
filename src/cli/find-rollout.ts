import type { AgentView, RolloutDetail, RolloutView } from "../api/views/schemas.ts";
import { Refusal } from "../core/refusal.ts";
import { agentPath, type Remote } from "../local/remote.ts";
import type { Page } from "../store/page.ts";
import { describeProblem } from "./describe.ts";

/** A variant's newest rollout or, without a variant, the one that `pick` takes from the agent. */
export async function findRollout(
  remote: Remote,
  agent: string,
  variant: string | undefined,
  pick: (view: AgentView) => RolloutView | null | Promise<RolloutView | null> = ({ live, queued, last }) =>
    live ?? queued ?? last,
): Promise<RolloutDetail> {
  const view = await remote.get<AgentView>(agentPath(agent));
  const found = variant
    ? (
        await remote.get<Page<RolloutView>>(
          `/rollouts?${new URLSearchParams({ agent, canary: variant, limit: "1" })}`,
        )
      ).items[0]
    : await pick(view);
  if (!found && view.problem) throw new Refusal("conflict", describeProblem(agent, view.problem));
  if (!found) throw new Refusal("not-found", `${agent} has no rollout${variant ? ` of ${variant}` : ""}.`);
  return remote.get<RolloutDetail>(`/rollouts/${found.id}`);
}
