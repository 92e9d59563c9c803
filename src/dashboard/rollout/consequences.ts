import type { AgentView, RolloutDetail } from "../../api/views/schemas.ts";
import { asItStands, revert } from "../agent/consequences.ts";
import { short } from "../format.ts";
import type { Confirmation } from "../parts/confirm.tsx";

// What each action will do, given the agent as it is now. Each names what it takes for granted, for the server to check.

/** The actions that a rollout allows now. */
export function actionsFor(rollout: RolloutDetail, agent: AgentView): Confirmation[] {
  if (rollout.phase === "queued") return [abortQueued(rollout, agent)];
  if (!rollout.endedAt) return liveActions(rollout, agent);
  if (agent.baseline.id === rollout.canary.id) return baselineActions(rollout, agent);
  const isBack = [agent.live, agent.queued].some((other) => other?.canary.id === rollout.canary.id);
  return isBack ? [] : [retry(rollout, agent)];
}

function action({ id, canary }: RolloutDetail, label: string, consequences: string[]): Confirmation {
  return {
    label,
    target: short(canary.id),
    consequences: consequences.map(short),
    path: `/rollouts/${id}/${label.toLowerCase()}`,
  };
}

function firstStep({ policy }: Pick<RolloutDetail, "policy">): string {
  const [percent] = policy.steps;
  if (percent === "shadow") return "answers in shadow, where no user sees it";
  return policy.approveBefore.includes(Number(percent))
    ? `waits for approval to go to ${percent}%`
    : `gets ${percent}% of the traffic`;
}

/** What the queued rollout does when the live one ends. */
function queueMovesUp({ queued, freeze }: AgentView): string[] {
  if (!queued) return [];
  if (freeze) return [`${queued.canary.id}, which is queued, starts when the freeze ends.`];
  return [`Then ${queued.canary.id}, which is queued, starts and ${firstStep(queued)}.`];
}

function abortQueued(rollout: RolloutDetail, agent: AgentView): Confirmation {
  return {
    ...action(rollout, "Abort", ["It leaves the queue. No traffic moves."]),
    tone: "danger",
    expect: { queued: agent.queued?.id ?? null },
  };
}

function liveActions(rollout: RolloutDetail, agent: AgentView): Confirmation[] {
  const { canary, phase, waitingFor, step, tripped, concerns } = rollout;
  const expect = { queued: agent.queued?.id ?? null };
  const abort: Confirmation = {
    ...action(rollout, "Abort", [
      rollout.pairs
        ? `${canary.id} stops answering in shadow. No traffic moves, and no ticket is filed.`
        : `The traffic of ${canary.id} goes back to ${agent.baseline.id} at once. No ticket is filed.`,
      ...queueMovesUp(agent),
    ]),
    tone: "danger",
    expect,
  };
  if (waitingFor?.what === "unfreeze")
    return [
      action(rollout, "Pause", ["It stays paused when the freeze ends, until a person resumes it."]),
      abort,
    ];
  if (agent.freeze) return [abort];

  const promote: Confirmation = {
    ...action(rollout, "Promote", [
      "This skips the gate: all traffic moves to it, whatever its scores.",
      ...concerns.map(({ message }) => message),
      ...queueMovesUp(agent),
    ]),
    note: "required",
    expect: { ...expect, concerns: concerns.map(({ key }) => key) },
  };
  if (waitingFor?.what === "approval")
    return [
      { ...action(rollout, "Approve", approval(rollout)), tone: "primary", expect: { step, tripped } },
      promote,
      abort,
    ];
  if (phase === "paused")
    return [
      { ...action(rollout, "Resume", ["The gate carries on with this step."]), tone: "primary" },
      promote,
      abort,
    ];
  return [
    action(rollout, "Pause", [
      `${rollout.pairs ? "No more pairs are made" : "Its traffic stays as it is"}. The gate can still abort it.`,
    ]),
    promote,
    abort,
  ];
}

function approval(rollout: RolloutDetail): string[] {
  const { guardrails, tripped, awaitsPods, awaitsDrift, window, policy } = rollout;
  const harms = guardrails.filter(({ key }) => tripped.includes(key)).map(({ summary }) => summary);
  if (harms.length > 0)
    return [
      `This accepts the harm for the rest of this rollout: ${harms.join("; ")}.`,
      "It pauses again at 1.5 times the harm for which it was paused.",
    ];
  if (awaitsPods)
    return [
      "This accepts the failures of its pods so far.",
      "It pauses again, or is rolled back, if they go on.",
    ];
  if (awaitsDrift)
    return [
      "This accepts what the agent's recent promotions have lost, and starts that count again.",
      "It is promoted, if this step still passes.",
    ];
  return [
    window
      ? "It goes on to the next step, if this one still passes."
      : `It gets ${policy.steps[0]}% of the traffic.`,
  ];
}

function baselineActions(rollout: RolloutDetail, agent: AgentView): Confirmation[] {
  if (rollout.phase !== "promoted") return [];
  const reverting = agent.previousBaseline ? [revert(agent)] : [];
  if (rollout.reason.code !== "watch") return reverting;
  const consequences = ["It stays the baseline although it has got worse, and no longer asks for a person."];
  return [...reverting, { ...action(rollout, "Keep", consequences), note: "required" }];
}

function retry(rollout: RolloutDetail, agent: AgentView): Confirmation {
  const { live, queued, freeze } = agent;
  const consequences = ["A new rollout tests it from the first step."];
  const waitsForLive = live !== null && rollout.policy.onNewVariant === "queue";
  if (queued)
    consequences.push(`${queued.canary.id}, which is queued, is dropped: only the newest one waits.`);
  if (live)
    consequences.push(
      waitsForLive
        ? `It waits until the rollout of ${live.canary.id} has ended.`
        : `The live rollout of ${live.canary.id} ends at once.`,
    );
  if (freeze) consequences.push("It does not start until the freeze ends.");
  else if (!waitsForLive)
    consequences.push(`It starts now, against ${agent.baseline.id}, and ${firstStep(rollout)}.`);
  return { ...action(rollout, "Retry", consequences), expect: asItStands(agent) };
}
