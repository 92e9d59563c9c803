import { isDeepStrictEqual } from "node:util";
import { noPodEvidence } from "../../gate/pods.ts";
import { defaultPolicy } from "../../policy/policy.ts";
import { baselineOnly } from "../agent.ts";
import { type Change, type DecisionContext, serveSplitNow, withRollout } from "../change.ts";
import { CLIENTS, checkFreeFor, type OutsideDriver, outsideDriverOf } from "../driver.ts";
import type { Rollout } from "../rollout.ts";
import { endAll, queuedRollout, supersede } from "../start.ts";
import { beginRollout, endRollout } from "../steps.ts";
import { followPromotion, followStep, hasStartedOver } from "./follow-steps.ts";
import { CONTROLLER_NAMES, type ControllerView } from "./view.ts";

// Another controller's resource says what is being served. These transitions bring an agent into line with it.

/** Returns the same change if the view holds no news. `earlier` is the newest rollout of the view's canary. */
export function follow(
  change: Change,
  view: ControllerView,
  earlier: Rollout | null,
  newId: () => string,
  context: DecisionContext,
): Change {
  let next = takeOver(change, view, context);
  if (view.baseline !== next.agent.desired.baseline.id) {
    if (next.live?.canary.id !== view.baseline) next = begin(next, view, view.baseline, newId(), context);
    next = withDriver(followPromotion(next, view, context), { following: null });
  }
  next = followEnding(next, view, context);
  if (view.canary && view.progress && !view.isAborted && !driverOf(next).following) {
    // One that is live already is a retry, which the controller has now taken up.
    const isUnasked = !next.live && earlier?.phase === "aborted" && !isRetried(driverOf(next), view);
    next = takeUp(next.live ? next : begin(next, view, view.canary, newId(), context));
    if (isUnasked) {
      const why = "It has been rolled back before, and nobody has retried it.";
      next = endRollout(next, next.live as Rollout, context, { phase: "aborted", code: "manual", why });
    }
  }
  if (next.live && next.live.id === driverOf(next).following?.rolloutId)
    next = followStep(next, view, context);
  next = withStanding(next, view);
  return isDeepStrictEqual(next, change) ? change : next;
}

/** Takes an agent from its controller. If the resource is still there, its canary keeps what traffic it has. */
export function letGo(change: Change, isDeleted: boolean, context: DecisionContext): Change {
  if (!outsideDriverOf(change.agent)) return change;
  const why = isDeleted
    ? "Its resource was deleted."
    : "Its resource is no longer gated, and keeps whatever traffic its controller gives it.";
  const withdrawn =
    change.live && !isDeleted
      ? endRollout(change, change.live, context, { phase: "superseded", code: "superseded", why })
      : change;
  const ended = endAll(withdrawn, context, why);
  return { ...ended, agent: { ...ended.agent, driver: CLIENTS } };
}

function driverOf({ agent }: Change): OutsideDriver {
  return agent.driver as OutsideDriver;
}

function withDriver(change: Change, fields: Partial<OutsideDriver>): Change {
  return { ...change, agent: { ...change.agent, driver: { ...driverOf(change), ...fields } } };
}

function takeOver(change: Change, { kind, uid, baseline }: ControllerView, context: DecisionContext): Change {
  checkFreeFor(kind, change.agent, change.live !== null);
  if (outsideDriverOf(change.agent)?.uid === uid) return change;
  const ended = endAll(change, context, "The agent was set up again from its resource.");
  const driver = { kind, uid, problem: null, following: null, aborted: null };
  const agent = { ...ended.agent, driver, previousBaseline: null };
  return serveSplitNow({ ...ended, agent }, baselineOnly(agent.name, 0, { id: baseline }));
}

/** Neither a freeze nor a queue holds it back, since the controller has begun, and a canary is never unwatched. */
function begin(
  change: Change,
  view: ControllerView,
  variant: string,
  id: string,
  context: DecisionContext,
): Change {
  const canary = { id: variant };
  const next = supersede(supersede(change, change.queued, canary, context), change.live, canary, context);
  const policy = view.policy ?? change.agent.policy ?? defaultPolicy;
  const rollout = queuedRollout(next, { id, canary, policy, source: view.source, now: true }, context);
  const podLabels = view.podLabels && { podLabels: view.podLabels };
  return beginRollout(next, { ...rollout, ...podLabels }, context);
}

/** A template that is applied again, or that gets other steps, also loses its abort, and that is no retry. */
function isRetried({ aborted, checksum }: OutsideDriver, view: ControllerView): boolean {
  return aborted?.variant === view.canary && checksum === view.checksum;
}

/** Notes that the controller works on the live rollout. */
function takeUp(change: Change): Change {
  const live = change.live as Rollout;
  const routed = withRollout(change, { ...live, pods: { ...noPodEvidence(), isRouted: true } });
  return withDriver(routed, { following: { rolloutId: live.id, variant: live.canary.id } });
}

/** Ends the rollouts that the controller has dropped. */
function followEnding(change: Change, view: ControllerView, context: DecisionContext): Change {
  const { live, queued } = change;
  const { following } = driverOf(change);
  const name = CONTROLLER_NAMES[view.kind];
  const current = { id: view.canary ?? view.baseline };
  const isRetryWanted = view.isAborted && queued?.canary.id === view.canary;
  let next = isRetryWanted ? change : supersede(change, queued, current, context);
  let isDropped = view.isAborted || following?.variant !== view.canary;

  if (live && live.canary.id !== view.canary) {
    next = supersede(next, live, current, context);
  } else if (live && live.id === following?.rolloutId && view.isAborted) {
    const why = `It was aborted in ${name}, by a person or by a check there.`;
    next = endRollout(next, live, context, { phase: "aborted", code: "manual", why });
  } else if (live && live.id === following?.rolloutId && hasStartedOver(live, view)) {
    const why = `Its steps in ${name} were changed or begun again.`;
    next = endRollout(next, live, context, { phase: "superseded", code: "superseded", why });
    isDropped = true;
  }
  return isDropped ? withDriver(next, { following: null }) : next;
}

/** What the agent's status says of its controller. */
function withStanding(change: Change, view: ControllerView): Change {
  const { agent } = change;
  const { canary, policy, problem, checksum } = view;
  // A split with a canary is served only once the controller has been seen to apply it.
  const isServed = agent.served.canary !== null || view.isWithdrawn || agent.appliedRevision === 0;
  const appliedRevision = isServed ? agent.served.revision : agent.appliedRevision;
  const targetNote = appliedRevision < agent.desired.revision ? view.note : null;
  const aborted = view.isAborted && canary && policy ? { variant: canary, policy } : null;
  return withDriver(
    { ...change, agent: { ...agent, appliedRevision, targetNote, policy: policy ?? agent.policy } },
    { problem, aborted, ...(checksum && { checksum }) },
  );
}
