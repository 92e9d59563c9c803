import { isDeepStrictEqual } from "node:util";
import { Refusal } from "../../refusal.ts";
import type { Reason } from "../gate/reason.ts";
import type { Policy } from "../policy/policy.ts";
import type { Variant } from "../split/split.ts";
import { type Change, type DecisionContext, recordDecision } from "./change.ts";
import { checkDriverCan, policyOfRetry } from "./driver.ts";
import { freezeOn } from "./read-rollout.ts";
import { hasEnded, type Rollout, type Source } from "./rollout.ts";
import { beginRollout, endRollout } from "./steps.ts";

export interface NewRollout {
  id: string;
  canary: Variant;
  policy: Policy;
  source: Source | null;
  /** Replace the live rollout instead of queueing behind it. */
  now: boolean;
}

/** A change, with the rollout that answers the request. */
export interface Started {
  change: Change;
  rolloutId: string;
}

/** `earlier` is the newest rollout of the same canary, if there has been one. */
export function start(
  change: Change,
  request: NewRollout,
  earlier: Rollout | null,
  context: DecisionContext,
): Started {
  const { canary } = request;
  const { baseline } = change.agent.desired;
  checkDriverCan(change.agent, "start");
  const known = [baseline, earlier?.canary, change.agent.firstBaseline].find((one) => one?.id === canary.id);
  if (known && canary.config !== undefined && !isDeepStrictEqual(known.config, canary.config)) {
    throw new Refusal("conflict", `${canary.id} already names another config. Give this one a new id.`);
  }

  if (canary.id === baseline.id) {
    // This is what a repeated CI job does after its variant's promotion, so it ends nothing.
    if (earlier) return { change, rolloutId: earlier.id };
    const hint = change.live ? ` To end the rollout of ${change.live.canary.id}, add --go-back.` : "";
    throw new Refusal(
      "conflict",
      `${canary.id} is already the baseline, so there is nothing to test.${hint}`,
    );
  }
  if (!known && canary.config === undefined && baseline.config !== undefined) {
    throw new Refusal(
      "invalid",
      `${baseline.id} has a config, so ${canary.id} needs one too (--variant-config). Without it, its users would get none.`,
    );
  }
  if (!earlier)
    return launchNew(withPolicy(change, request.policy), { ...request, canary: known ?? canary }, context);
  // A repeated CI job or webhook must not retry a variant, or bring back an older one.
  const jumpsQueue = earlier.id === change.queued?.id && request.now;
  return { change: jumpsQueue ? replaceLive(change, earlier, context) : change, rolloutId: earlier.id };
}

/** Ends the live and queued rollouts, if `variant` is still the baseline. `promoted` is the rollout that made it so. */
export function goBack(
  change: Change,
  variant: Variant,
  promoted: Rollout | null,
  context: DecisionContext,
): Started {
  checkDriverCan(change.agent, "start");
  const { baseline } = change.agent.desired;
  if (variant.id !== baseline.id) {
    throw new Refusal(
      "conflict",
      `--go-back returns to the baseline, which is ${baseline.id} and not ${variant.id}. Nothing changed.`,
    );
  }
  const rolloutId = change.live?.id ?? change.queued?.id ?? promoted?.id ?? change.agent.rolloutId;
  if (!rolloutId) throw new Refusal("conflict", `${baseline.id} has all the traffic already.`);
  const why = `${context.actor} went back to the baseline, ${baseline.id}.`;
  return { change: endAll(change, context, why), rolloutId };
}

/** Makes a policy the one that the agent's later rollouts take, unless they name another. */
function withPolicy(change: Change, policy: Policy): Change {
  return { ...change, agent: { ...change.agent, policy } };
}

export function retry(
  change: Change,
  earlier: Rollout,
  again: { id: string; policy?: Policy },
  context: DecisionContext,
): Change {
  const { canary, source } = earlier;
  if (!hasEnded(earlier) || [change.live, change.queued].some((other) => other?.canary.id === canary.id)) {
    throw new Refusal("conflict", `${canary.id} is already being rolled out. Nothing changed.`);
  }
  if (canary.id === change.agent.desired.baseline.id) {
    throw new Refusal(
      "conflict",
      `${canary.id} is the baseline, so there is nothing to retry. Nothing changed.`,
    );
  }
  const policy = policyOfRetry(change.agent.driver, canary.id, again.policy) ?? earlier.policy;
  const next = again.policy ? withPolicy(change, again.policy) : change;
  return launch(next, { id: again.id, canary, policy, source, now: false }, context).change;
}

/** A restored database cannot tell a new variant from one that was rolled back after the backup, so a person has to. */
export function launchNew(change: Change, request: NewRollout, context: DecisionContext): Started {
  if (!context.freezeOfAll?.isAfterRestore) return launch(change, request, context);
  const why =
    "The database was restored, and it may have been rolled back since the backup. If not, retry it.";
  const ending = { phase: "aborted", code: "manual", why } as const;
  return {
    change: endRollout(change, queuedRollout(change, request, context), context, ending),
    rolloutId: request.id,
  };
}

/** Begins a new rollout, or queues it. Only the newest one waits. */
export function launch(change: Change, request: NewRollout, context: DecisionContext): Started {
  const rollout = queuedRollout(change, request, context);
  const next = supersede(change, change.queued, request.canary, context);
  const waits = next.live && !request.now && request.policy.onNewVariant === "queue";
  return {
    change: waits ? recordDecision(next, rollout, context, "queued") : replaceLive(next, rollout, context),
    rolloutId: rollout.id,
  };
}

export function queuedRollout(
  change: Change,
  { id, canary, policy, source }: NewRollout,
  context: DecisionContext,
): Rollout {
  return {
    id,
    agent: change.agent.name,
    baseline: change.agent.desired.baseline,
    canary,
    policy,
    source,
    phase: "queued",
    reason: { code: "queued", message: `${canary.id} waits for ${change.live?.canary.id} to finish.` },
    since: context.now,
    step: 1,
    weight: 0,
    windows: [],
    pausedMs: 0,
    announced: [],
    approved: [],
    tripped: [],
    accepted: [],
    drop: { weight: 0, weightedSum: 0 },
    drift: null,
    watchUntil: null,
    watchNote: null,
    withdrawnIn: null,
    createdAt: context.now,
    startedAt: null,
    version: 0,
  };
}

/** Ends the live rollout at a person's request, and the queued one with it, so that nothing starts by itself. */
export function endAll(change: Change, context: DecisionContext, why: string): Change {
  const { live, queued } = change;
  const next = queued
    ? endRollout(change, queued, context, { phase: "superseded", code: "superseded", why })
    : change;
  return live ? endRollout(next, live, context, { phase: "aborted", code: "manual", why }) : next;
}

function replaceLive(change: Change, rollout: Rollout, context: DecisionContext): Change {
  const next = supersede(change, change.live, rollout.canary, context);
  if (!freezeOn(change.agent, context)) return beginRollout(next, rollout, context);
  const reason: Reason = { code: "queued", message: `${rollout.canary.id} waits for the freeze to end.` };
  return recordDecision(next, { ...rollout, reason }, context, "queued");
}

export function supersede(
  change: Change,
  rollout: Rollout | null,
  by: Variant,
  context: DecisionContext,
): Change {
  if (!rollout) return change;
  return endRollout(change, rollout, context, {
    phase: "superseded",
    code: "superseded",
    why: `${by.id} took its place.`,
  });
}
