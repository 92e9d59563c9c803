import type { Policy } from "../policy/policy.ts";
import { baselineOnly } from "./agent.ts";
import { type Change, type DecisionContext, serveSplitNow } from "./change.ts";
import { type AgentRolloutDriver, CLIENTS, checkFreeFor, declarationOf } from "./driver.ts";
import { hadTraffic, type Rollout } from "./rollout.ts";
import { endAll, launchNew, type NewRollout, queuedRollout, supersede } from "./start.ts";
import { endRollout } from "./steps.ts";

// Transitions of an agent whose variants are declared by a resource, and not started one by one.

export interface Adoption {
  uid: string;
  policy: Policy;
  baseline: string;
  /** The revision that is already being served, or 0 if nothing is. */
  revision: number;
  /** A variant that must not start by itself. */
  rejected: { rolloutId: string; variant: string } | null;
}

/** Puts the agent under a resource, with the baseline that the resource serves. */
export function adopt(change: Change, adoption: Adoption, context: DecisionContext): Change {
  const { uid, policy, baseline, revision, rejected } = adoption;
  checkFreeFor("agent-rollout", change.agent, change.live !== null);
  const ended = endAll(change, context, "The agent was set up again from its resource.");
  const { agent } = ended;
  const desired = { ...agent.desired, revision: Math.max(agent.desired.revision, revision) };
  const driver: AgentRolloutDriver = { kind: "agent-rollout", uid, policy, variant: baseline };
  const adopted = serveSplitNow(
    {
      ...ended,
      agent: { ...agent, policy, driver, desired, appliedRevision: revision, previousBaseline: null },
    },
    baselineOnly(agent.name, 0, { id: baseline }),
  );
  if (!rejected || rejected.variant === baseline) return adopted;

  // On record as aborted, it is passed over and can be retried like any other.
  const request = {
    id: rejected.rolloutId,
    canary: { id: rejected.variant },
    policy,
    source: null,
    now: false,
  };
  const why = "It had been rejected before the database was lost.";
  return endRollout(adopted, queuedRollout(adopted, request, context), context, {
    phase: "aborted",
    code: "manual",
    why,
  });
}

/** The resource now names this variant and policy. `earlier` is the variant's newest rollout. */
export function declare(
  change: Change,
  request: NewRollout,
  earlier: Rollout | null,
  context: DecisionContext,
): Change {
  const { desired } = change.agent;
  const resource = declarationOf(change.agent);
  if (!resource) return change;
  const { canary, policy } = request;
  const next = {
    ...change,
    agent: { ...change.agent, policy, driver: { ...resource, policy, variant: canary.id } },
  };
  if (canary.id === resource.variant || canary.id === change.queued?.canary.id) return next;
  if (canary.id === change.live?.canary.id) return supersede(next, next.queued, canary, context);
  if (canary.id !== desired.baseline.id && earlier?.phase !== "aborted") {
    // One that has never been ready has no evidence to lose, and the new template may be its fix.
    const isUntried = change.live?.phase === "starting" && !hadTraffic(change.live);
    return launchNew(next, { ...request, now: isUntried }, context).change;
  }
  // The template went back, to the baseline or to a rejected variant. The rollouts that it replaces are not at fault, so they are superseded.
  const unqueued = supersede(next, next.queued, canary, context);
  return supersede(unqueued, unqueued.live, canary, context);
}

export function release(change: Change, context: DecisionContext): Change {
  if (!declarationOf(change.agent)) return change;
  const ended = endAll(change, context, "Its resource was deleted.");
  return { ...ended, agent: { ...ended.agent, driver: CLIENTS } };
}
