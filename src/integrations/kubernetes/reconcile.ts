import type { TargetReport } from "../../core/decide/rollout/react.ts";
import type { Rollout } from "../../core/decide/rollout/rollout.ts";
import { MINUTE, SECOND } from "../../core/time/duration.ts";
import { storedChanges } from "../../store/variant-changes.ts";
import { applySplit } from "./apply.ts";
import { declareTemplate, reseed } from "./declare.ts";
import { HTTP_ROUTE } from "./kinds.ts";
import { describeShortage, reportCrashes } from "./observe-pods.ts";
import type { ReconcilePass } from "./pass.ts";
import { nameTaken, ResourceProblem } from "./problem.ts";
import { type PassProgress, publishStatus } from "./publish-status.ts";
import { type AgentRollout, checkName, routeNameOf } from "./resource.ts";
import type { HttpRoute } from "./route/http-route.ts";
import { findDefinitionChanges } from "./workloads/changes.ts";
import { isOwnedBy } from "./workloads/manifests.ts";
import { noOwnedObjects, type OwnedObjects, readOwnedObjects } from "./workloads/owned.ts";

/** Watches drive the work. These refresh the numbers, and notice the end of a problem with someone else's object. */
const BUSY_REFRESH_MS = 10 * SECOND;
const IDLE_REFRESH_MS = 5 * MINUTE;

export type Reporter = (revision: number, report: TargetReport) => Promise<void>;

/**
 * Brings one resource's objects and its agent into line, and returns when to reconcile again. `isNew` says that the
 * database does not have the resource.
 */
export async function reconcile(pass: ReconcilePass, isNew: boolean, report: Reporter): Promise<number> {
  const progress = await pass.attempt(async () => {
    checkName(pass.resource);
    const hasBegun = !isNew || (await findRoute(pass)) !== null;
    return hasBegun ? converge(pass, report) : begin(pass, report);
  });
  const isIdle = await publishStatus(pass, progress ?? noProgress(pass.resource));
  if (pass.postponed.length > 0) throw pass.postponed[0];
  return Math.min(pass.dueAt, pass.clock.now() + (isIdle ? IDLE_REFRESH_MS : BUSY_REFRESH_MS));
}

function noProgress({ status }: AgentRollout): PassProgress {
  return { declaring: null, waiting: null, baselinePods: 0, route: status?.route };
}

function findRoute({ api, resource }: ReconcilePass): Promise<HttpRoute | null> {
  return api.find(HTTP_ROUTE, resource.metadata.namespace, routeNameOf(resource));
}

/** Declares a new resource's template, and starts its pods. Until then there is nothing to read or to move. */
async function begin(pass: ReconcilePass, report: Reporter): Promise<PassProgress> {
  const declaring = await declareTemplate(pass, noOwnedObjects(pass), null, false);
  const undeclared = { ...noProgress(pass.resource), declaring };
  if (!(await pass.state())) return undeclared;
  // The objects are read before the split, so that none which a newer split needs is taken for unused.
  const owned = await readOwnedObjects(pass);
  const state = await pass.state();
  if (!state) return undeclared;
  const outcome = await applySplit(pass, state, owned, { found: null, adopted: null });
  await report(state.agent.desired.revision, outcome);
  return { ...noProgress(pass.resource), waiting: outcome.kind === "pending" ? outcome.note : null };
}

async function converge(pass: ReconcilePass, report: Reporter): Promise<PassProgress> {
  const { resource } = pass;
  const name = routeNameOf(resource);
  const { adopt } = resource.spec.route;
  // The route is read before the split. Any write of a newer split then makes ours a conflict.
  const [named, owned] = await Promise.all([findRoute(pass), readOwnedObjects(pass)]);
  const route = named && isOwnedBy(named, resource) ? named : null;
  await reseed(pass, route);
  // Before any traffic moves, so that a canary which has crashed does not climb.
  let state = await pass.state();
  const live = state?.live;
  if (live) {
    await pass.attempt(() => reportCrashes(pass, live)).catch((error: unknown) => pass.postponed.push(error));
    state = await pass.state();
  }
  if (named && !route && adopt !== name) {
    const problem = nameTaken(HTTP_ROUTE.kind, name, " To take it over, name it in route.adopt.");
    if (state) await report(state.agent.desired.revision, { kind: "pending", note: problem.message });
    throw problem;
  }

  // Traffic comes first, so that nothing wrong with a new template can hold an abort up.
  let applying: string | null = null;
  if (state) {
    const outcome = await applySplit(pass, state, owned, { found: route, adopted: route ? null : named });
    await report(state.agent.desired.revision, outcome);
    if (outcome.kind === "pending") applying = outcome.note;
    if (state.live) await saveChanges(pass, state.live, owned);
  }
  const declaring = await pass.attempt(() => declareTemplate(pass, owned, state, route !== null));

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
