import { declarationOf } from "../../core/decide/rollout/driver.ts";
import type { TargetReport } from "../../core/decide/rollout/react.ts";
import { readRollout } from "../../core/decide/rollout/read-rollout.ts";
import type { Rollout } from "../../core/decide/rollout/rollout.ts";
import { MINUTE, SECOND } from "../../core/time/duration.ts";
import { newestRollout } from "../../store/rollouts.ts";
import { readServerState } from "../../store/server-state.ts";
import { storedChanges } from "../../store/variant-changes.ts";
import { loadWindowState } from "../../store/windows.ts";
import { applySplit } from "./apply.ts";
import { declareTemplate, reseed } from "./declare.ts";
import { postEvent } from "./events.ts";
import { AGENT_ROLLOUT, HTTP_ROUTE } from "./kinds.ts";
import { describeShortage, reportCrashes } from "./observe-pods.ts";
import type { ReconcilePass } from "./pass.ts";
import { nameTaken, ResourceProblem } from "./problem.ts";
import { checkName, routeNameOf } from "./resource.ts";
import type { HttpRoute } from "./route/http-route.ts";
import { type Observed, statusOf } from "./status.ts";
import { findDefinitionChanges } from "./workloads/changes.ts";
import { isOwnedBy } from "./workloads/manifests.ts";
import { type OwnedObjects, readOwnedObjects } from "./workloads/owned.ts";
import { digest } from "./workloads/variant.ts";

/** Watches drive the work. These refresh the numbers, and notice the end of a problem with someone else's object. */
const BUSY_REFRESH_MS = 10 * SECOND;
const IDLE_REFRESH_MS = 5 * MINUTE;

export type Reporter = (revision: number, report: TargetReport) => Promise<void>;

type Progress = Pick<Observed, "declaring" | "waiting" | "baselinePods" | "route">;

/** Brings one resource's objects and its agent into line, and returns when to reconcile again. */
export async function reconcile(pass: ReconcilePass, report: Reporter): Promise<number> {
  const progress = await pass.attempt(() => converge(pass, report));
  const isIdle = await publishStatus(
    pass,
    progress ?? { declaring: null, waiting: null, baselinePods: 0, route: pass.resource.status?.route },
  );
  if (pass.postponed.length > 0) throw pass.postponed[0];
  return Math.min(pass.dueAt, pass.clock.now() + (isIdle ? IDLE_REFRESH_MS : BUSY_REFRESH_MS));
}

async function converge(pass: ReconcilePass, report: Reporter): Promise<Progress> {
  const { api, resource } = pass;
  const name = routeNameOf(resource);
  const { adopt } = resource.spec.route;
  checkName(resource);
  // The route is read before the split. Any write of a newer split then makes ours a conflict.
  const [named, owned] = await Promise.all([
    api.find<HttpRoute>(HTTP_ROUTE, resource.metadata.namespace, name),
    readOwnedObjects(api, resource),
  ]);
  const route = named && isOwnedBy(named, resource) ? named : null;
  await reseed(pass, route);
  // Before any traffic moves, so that a canary which has crashed does not climb.
  const { live } = (await pass.state()) ?? {};
  if (live)
    await pass.attempt(() => reportCrashes(pass, live)).catch((error: unknown) => pass.postponed.push(error));
  const state = await pass.state();
  if (named && !route && adopt !== name) {
    const problem = nameTaken(HTTP_ROUTE.kind, name, " To take it over, name it in route.adopt.");
    if (state) await report(state.agent.desired.revision, { kind: "pending", note: problem.message });
    throw problem;
  }

  // Traffic comes first, so that nothing wrong with a new template can hold an abort up.
  let applying: string | null = null;
  if (state) {
    const outcome = await applySplit(pass, state, owned, route);
    await report(state.agent.desired.revision, outcome);
    if (outcome.kind === "pending") applying = outcome.note;
    if (state.live) await saveChanges(pass, state.live, owned);
  }
  const declaring = await pass.attempt(() => declareTemplate(pass, owned, route !== null));

  if (adopt && adopt !== name) {
    const message = `The route is ${name} already, so ${adopt} is not adopted. Take route.adopt out.`;
    pass.problems.push(new ResourceProblem("CannotAdopt", message));
  }

  const baseline = state?.agent.desired.baseline.id ?? "";
  const { replicas } = resource.spec;
  const isDown = state && owned.ready(baseline) === 0 && replicas > 0;
  return {
    declaring: declaring ?? null,
    waiting: applying ?? (isDown ? (await describeShortage(pass, owned, baseline, replicas)).why : null),
    baselinePods: owned.pods(baseline),
    route: route ? name : resource.status?.route,
  };
}

/** The variants' definitions are removed after the rollout, so what differs between them is kept for its ticket and page. */
async function saveChanges({ store }: ReconcilePass, rollout: Rollout, owned: OwnedObjects): Promise<void> {
  const stored = storedChanges(rollout.id);
  const baseline = owned.definition(rollout.baseline.id);
  const canary = owned.definition(rollout.canary.id);
  if (!baseline || !canary || (await store.read(stored.get))) return;
  await store.write((db) => stored.set(db, findDefinitionChanges(baseline, canary), rollout.id));
}

/** Writes the status if it has changed, with an Event for a new problem. Returns whether the template has all the traffic. */
async function publishStatus(pass: ReconcilePass, progress: Progress): Promise<boolean> {
  const { api, store, resource, agent } = pass;
  const state = await pass.state();
  const now = pass.clock.now();
  const [rollout, windowState, time] = await store.read(async (db) => {
    const found =
      state &&
      (state.live ?? (await newestRollout(db, { agent, canary: declarationOf(state.agent)?.variant })));
    return [found, await loadWindowState(db, found), await readServerState(db, now)] as const;
  });
  const [problem] = pass.problems;
  // The split can have moved on since it was applied, and then the next pass is already due.
  const isBehind = state && state.agent.appliedRevision < state.agent.desired.revision;
  const waiting = progress.waiting ?? (isBehind ? "Waiting for the route to be updated." : null);
  const observed = {
    ...progress,
    waiting,
    agent: state?.agent ?? null,
    rollout,
    queued: state?.queued ?? null,
    reading: readRollout(rollout, windowState, time),
    problem,
  };
  const status = statusOf(resource, observed, now);

  if (digest(status) !== digest(resource.status ?? {}))
    await api.replace(AGENT_ROLLOUT, { ...resource, status }, "/status");
  if (problem && resource.status?.conditions?.[0]?.message !== status.conditions?.[0]?.message) {
    const { reason, message } = problem;
    await postEvent(
      api,
      { agent, uid: resource.metadata.uid, at: now, type: "Warning", reason, message },
      reason,
    );
  }
  return (
    status.conditions?.some(({ type, status: value }) => type === "Promoted" && value === "True") ?? false
  );
}
