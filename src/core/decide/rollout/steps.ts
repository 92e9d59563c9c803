import { toMs } from "../../time/duration.ts";
import type { AbortCode } from "../gate/abort-codes.ts";
import type { Reason } from "../gate/reason.ts";
import type { WindowSetup } from "../gate/step-window.ts";
import { shadowRate, stepLabel, stepName, stepSetup } from "../policy/ladder.ts";
import { baselineOnly } from "./agent.ts";
import {
  type Change,
  type DecisionContext,
  inPhase,
  recordDecision,
  requestSplit,
  serveSplitNow,
} from "./change.ts";
import type { DecisionKind } from "./decision.ts";
import { withPromotion } from "./drift.ts";
import { freezeOn } from "./read-rollout.ts";
import { describeStep, isInShadow, type Rollout } from "./rollout.ts";

/** Makes a rollout the live one, against whichever variant is the baseline now. */
export function beginRollout(change: Change, waiting: Rollout, context: DecisionContext): Change {
  const { baseline } = change.agent.desired;
  const rollout = { ...waiting, baseline, startedAt: context.now };
  const reason: Reason = { code: "started", message: `${rollout.canary.id} started against ${baseline.id}.` };
  const starting = inPhase(rollout, "starting", reason, context.now);
  const next = recordDecision(
    { ...change, agent: { ...change.agent, rolloutId: rollout.id } },
    starting,
    context,
    "started",
  );
  return needsApproval(starting, 1) ? awaitApproval(next, starting, 1, context) : requestStep(next, starting);
}

export function needsApproval({ policy, approved }: Rollout, step: number): boolean {
  const name = stepName(policy, step);
  return policy.approveBefore.some((one) => one === name) && !approved.includes(name);
}

export function awaitApproval(
  change: Change,
  rollout: Rollout,
  step: number,
  context: DecisionContext,
): Change {
  const { canary, policy } = rollout;
  const passed = rollout.windows.length > 0 ? `passed ${describeStep(rollout)} and ` : "";
  const message = `${canary.id} ${passed}waits for approval to go to ${stepLabel(stepName(policy, step))}.`;
  const paused = inPhase(rollout, "paused", { code: "awaiting-approval", message }, context.now);
  return recordDecision(change, paused, context, "awaiting-approval");
}

/** Moves to a step and asks the target for its split. */
export function enterStep(
  change: Change,
  rollout: Rollout,
  context: DecisionContext,
  move: { step: number; kind: DecisionKind; reason: Reason },
): Change {
  const starting = inPhase({ ...rollout, step: move.step }, "starting", move.reason, context.now);
  return requestStep(recordDecision(change, starting, context, move.kind), starting);
}

function requestStep(change: Change, { id, agent, baseline, canary, policy, step }: Rollout): Change {
  const { kind, weight, sampling } = stepSetup(policy, step);
  const split =
    kind === "shadow"
      ? { ...baselineOnly(agent, 0, baseline), shadow: { canary, rate: shadowRate(policy) } }
      : { agent, baseline, canary, weight, sampling };
  return requestSplit(change, { ...split, salt: id, ...(policy.audience && { audience: policy.audience }) });
}

/** The target has applied the step: opens its window or, when all traffic has moved, promotes. */
export function onStepApplied(change: Change, rollout: Rollout, context: DecisionContext): Change {
  const setup = stepSetup(rollout.policy, rollout.step);
  return setup.weight < 100 ? openWindow(change, rollout, setup, context) : promote(change, rollout, context);
}

export function openWindow(
  change: Change,
  rollout: Rollout,
  setup: WindowSetup,
  context: DecisionContext,
): Change {
  const { now } = context;
  const { weight } = setup;
  const windows = [...rollout.windows, { ...setup, step: rollout.step, openedAt: now }];
  const share =
    setup.kind === "shadow" ? "answers in shadow, where no user sees it" : `has ${weight}% of the traffic`;
  const reason: Reason = { code: "collecting", message: `${rollout.canary.id} ${share}.` };
  const testing = inPhase(
    { ...rollout, weight, windows, pausedMs: 0, announced: [] },
    "testing",
    reason,
    now,
  );
  return recordDecision(change, testing, { ...context, note: null, evidence: null }, "applied");
}

function promote(change: Change, rollout: Rollout, context: DecisionContext): Change {
  const { now } = context;
  const { canary, baseline } = rollout;
  const reason: Reason = {
    ...rollout.reason,
    message: `${canary.id} is the new baseline. ${rollout.reason.message}`,
  };
  const next = recordDecision(
    change,
    inPhase(
      { ...rollout, weight: 100, watchUntil: now + toMs(rollout.policy.watch.duration) },
      "promoted",
      reason,
      now,
    ),
    context,
    "promoted",
  );
  const promotions = withPromotion(next.agent.promotions, rollout, now);
  const agent = { ...next.agent, previousBaseline: baseline, promotions };
  return serveSplitNow({ ...next, agent }, baselineOnly(agent.name, 0, canary));
}

type Ending = { why: string } & (
  | { phase: "aborted"; code: AbortCode }
  | { phase: "superseded"; code: "superseded" }
);

/** Ends a live or queued rollout. A live one's traffic goes back at once. */
export function endRollout(
  change: Change,
  rollout: Rollout,
  context: DecisionContext,
  ending: Ending,
): Change {
  const { canary, weight } = rollout;
  const verb = ending.phase === "aborted" ? "rolled back" : "withdrawn";
  // A Gateway can act on a route before it says that it has accepted it.
  const mayHaveHadTraffic = weight > 0 || rollout.pods?.isRouted === true;
  const early = isInShadow(rollout)
    ? "stopped in shadow, before it had traffic"
    : `withdrawn before ${mayHaveHadTraffic ? "its first step" : "it had traffic"}`;
  const what = weight > 0 ? `${verb} at ${weight}%` : early;
  const reason: Reason = { code: ending.code, message: `${canary.id} ${what}. ${ending.why}` };
  const step = rollout.windows.at(-1)?.step ?? 1;
  const wasLive = change.live?.id === rollout.id;
  const next = wasLive ? serveSplitNow(change, baselineOnly(rollout.agent, 0, rollout.baseline)) : change;
  const withdrawnIn = wasLive && mayHaveHadTraffic ? next.agent.served.revision : null;
  const ended = inPhase({ ...rollout, step, weight: 0, withdrawnIn }, ending.phase, reason, context.now);
  return recordDecision(next, ended, context, ending.phase);
}

/** Starts the queued rollout, if its turn has come. */
export function beginQueued(change: Change, context: DecisionContext): Change {
  if (!change.queued || change.live || freezeOn(change.agent, context)) return change;
  return beginRollout(change, change.queued, { ...context, note: null });
}
