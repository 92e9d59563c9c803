import type { BreakCause } from "../../core/decide/gate/pods.ts";
import type { AgentState } from "../../core/decide/rollout/agent.ts";
import { declarationOf } from "../../core/decide/rollout/driver.ts";
import { SECOND } from "../../core/time/duration.ts";
import { newestRollout } from "../../store/rollouts.ts";
import { postEvent } from "./events.ts";
import { describeShortage } from "./observe-pods.ts";
import type { ReconcilePass } from "./pass.ts";
import { type Capacity, lacksPods, shareOf } from "./plan.ts";
import { ResourceProblem } from "./problem.ts";
import type { AgentRollout } from "./resource.ts";
import { type HttpRoute, type Routing, readRoute, routeFor, withSettingsOf } from "./route/http-route.ts";
import { findRefusedCanary, type RefusedCanary, withRefusalNoted } from "./route/refused-canary.ts";
import { writeRoute } from "./route/write-route.ts";
import type { OwnedObjects } from "./workloads/owned.ts";

/** A Gateway can hear of a route before it hears of the Service or its pods, so that refusal is tried again. */
const BACKEND_RETRY_MS = 10 * SECOND;

export interface Move {
  state: AgentState;
  owned: OwnedObjects;
  capacity: Capacity;
  /** The resource's route, and else the team's that it is to adopt. */
  found: HttpRoute | null;
  adopted: HttpRoute | null;
}

export interface Moved {
  route: HttpRoute;
  /** Why the canary did not get the traffic that was wanted for it. */
  away: BreakCause | null;
}

/** Writes the route. A canary that would only fail its requests gets none. */
export async function moveTraffic(pass: ReconcilePass, move: Move, wanted: Routing): Promise<Moved> {
  const { api, resource, agent, clock } = pass;
  const { state, owned, capacity, found, adopted } = move;
  const rejected = await lastRejected(pass, state);
  const isShort = lacksPods(wanted, readRoute(found), capacity);
  const refused = refusalOf(
    pass,
    found,
    wanted.weight > 0 && !isShort ? routeFor(resource, wanted, rejected) : null,
  );
  const routing = isShort || refused ? { ...wanted, weight: 0 } : wanted;
  if (state.live && routing.weight > 0 && routing.canary === state.live.canary.id)
    await pass.controller.notePods(state.live, { isRouted: true });

  const write = (settings: AgentRollout): ReturnType<typeof writeRoute> =>
    writeRoute(api, found ?? adopted, withRefusalNoted(routeFor(settings, routing, rejected), refused));
  const { route, restored } = await write(resource).catch((error: unknown) => {
    if (!found || !(error instanceof ResourceProblem)) throw error;
    // A mistake in spec.route must not keep traffic on a canary, so the weights go into the route as it stands.
    pass.problems.push(error);
    return write(withSettingsOf(found, resource));
  });
  if (restored || (!found && state.agent.appliedRevision > 0)) {
    const message = `The HTTPRoute was ${found ? "edited" : "deleted"}, and has been restored. Change spec.route instead.`;
    const note = { agent, uid: resource.metadata.uid, at: clock.now(), reason: "RouteRestored", message };
    await pass.attempt(() => postEvent(api, { ...note, type: "Warning" }, "route"));
  }

  if (refused) {
    pass.problems.push(new ResourceProblem("RouteNotAccepted", refused.message));
    return { route, away: { why: refused.message, isOwnFault: false, isRefusal: true } };
  }
  if (!isShort || !wanted.canary) return { route, away: null };
  return {
    route,
    away: await describeShortage(pass, owned, wanted.canary, shareOf(capacity.replicas, wanted.weight)),
  };
}

/** `withCanary` is the route that is wanted, if the canary has traffic in it. */
function refusalOf(
  pass: ReconcilePass,
  found: HttpRoute | null,
  withCanary: HttpRoute | null,
): RefusedCanary | null {
  const refused = withCanary && findRefusedCanary(found, withCanary);
  const mayPass = refused?.reason === "BackendNotFound" && refused.digest !== "";
  const since = mayPass ? String(found?.metadata.generation) : null;
  const isDue = pass.hasBeenStableFor("refusal", since, BACKEND_RETRY_MS);
  return isDue ? null : refused;
}

/** The declared variant if it is not serving, live or queued, as after a revert, or else the last one that was aborted. */
async function lastRejected(
  { store }: ReconcilePass,
  { agent, live, queued }: AgentState,
): Promise<string | null> {
  const declared = declarationOf(agent)?.variant;
  const inUse = [agent.desired.baseline.id, live?.canary.id, queued?.canary.id];
  if (declared && !inUse.includes(declared)) return declared;
  if (agent.rolloutId === null) return null;
  const aborted = await store.read((db) => newestRollout(db, { agent: agent.name, phase: "aborted" }));
  return aborted && !inUse.includes(aborted.canary.id) ? aborted.canary.id : null;
}
