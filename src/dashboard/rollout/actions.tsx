import type { ReactNode } from "react";
import type { AgentView, RolloutDetail } from "../../api/views/schemas.ts";
import { short } from "../format.ts";
import { ActionButtons, Confirmations } from "../parts/confirm.tsx";
import { useOperates } from "../session.ts";
import { actionsFor } from "./consequences.ts";

export function Actions({ rollout, agent }: { rollout: RolloutDetail; agent: AgentView }): ReactNode {
  const actions = useOperates()(agent.name) ? actionsFor(rollout, agent) : [];
  const follow = ({ id = rollout.id }: { id?: unknown }): void => {
    if (id !== rollout.id) location.assign(`#/rollouts/${id}`);
  };
  return (
    <Confirmations offered={actions} standing={short(rollout.reason.message)} onDone={follow}>
      <ActionButtons actions={actions} />
    </Confirmations>
  );
}
