import type { AgentView, FreezeView } from "../../api/views/schemas.ts";
import { short } from "../format.ts";
import type { Confirmation } from "../parts/confirm.tsx";

// What each action on a whole agent, or on all of them, will do.

export function asItStands({ baseline, live, queued }: AgentView): Confirmation["expect"] {
  return { baseline: baseline.id, live: live?.id ?? null, queued: queued?.id ?? null };
}

/** The actions that an agent allows now. */
export function actionsForAgent(agent: AgentView): Confirmation[] {
  const { name, freeze, previousBaseline } = agent;
  const freezing = freezeOrUnfreeze(name, freeze?.isOwn ? freeze : null);
  return previousBaseline ? [freezing, revert(agent)] : [freezing];
}

/** `agent` is null for all agents. */
export function freezeOrUnfreeze(agent: string | null, freeze: FreezeView | null): Confirmation {
  const target = agent ?? "all agents";
  const base = agent ? `/agents/${agent}` : "";
  if (freeze) {
    const consequences = [
      `${freeze.by} froze ${agent ? "it" : "them"}: “${freeze.note}”`,
      "Rollouts that the freeze paused go on, and queued ones start.",
      agent ? "A freeze of all agents stays." : "An agent's own freeze stays.",
    ];
    return { label: "Unfreeze", target, consequences, path: `${base}/unfreeze` };
  }
  const consequences = [
    "Nothing starts or climbs. A live canary keeps its traffic, and its deadlines stop.",
    "Rollbacks still happen.",
  ];
  return { label: "Freeze", target, consequences, path: `${base}/freeze`, note: "required", hasUntil: true };
}

export function revert(agent: AgentView): Confirmation {
  const { baseline, previousBaseline, live, queued, name } = agent;
  const consequences = [
    `${previousBaseline?.id} becomes the baseline of ${name} again, and gets all the traffic.`,
  ];
  if (live) consequences.push(`The live rollout of ${live.canary.id} ends.`);
  if (queued) consequences.push(`${queued.canary.id}, which is queued, is dropped.`);
  return {
    label: "Revert",
    target: short(baseline.id),
    consequences: consequences.map(short),
    path: `/agents/${name}/revert`,
    tone: "danger",
    expect: asItStands(agent),
  };
}
