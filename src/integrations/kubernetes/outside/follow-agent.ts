import type { AgentState } from "../../../core/decide/rollout/agent.ts";
import { outsideDriverOf } from "../../../core/decide/rollout/driver.ts";
import { mayGoOn, mustAbort, mustRetry } from "../../../core/decide/rollout/outside/instruction.ts";
import type { ControllerView } from "../../../core/decide/rollout/outside/view.ts";
import { messageOf, Refusal } from "../../../core/refusal.ts";
import { MINUTE, SECOND } from "../../../core/time/duration.ts";
import { findAgentState } from "../../../store/agents.ts";
import { readServerState } from "../../../store/server-state.ts";
import { postEvent } from "../events.ts";
import { type KubeObject, RESOURCE_KINDS } from "../kinds.ts";
import { KUBERNETES } from "../pass.ts";
import { ResourceProblem } from "../problem.ts";
import type { ReconcileParts } from "../reconcile-agent.ts";
import { hasStatus } from "../request.ts";
import { locationOf } from "../resource.ts";
import { isGated } from "./annotations.ts";
import { inspectRollout } from "./inspect.ts";
import type { FollowMemory, FollowPass, OutsideController } from "./outside-controller.ts";

/** A watch drives the work. These count a live rollout's crashes, and notice the end of a problem with another agent. */
const BUSY_REFRESH_MS = 30 * SECOND;
const IDLE_REFRESH_MS = 5 * MINUTE;

/** Brings an agent into line with its resource, tells the controller what to do, and returns when the next pass is due. */
export async function followAgent<Resource extends KubeObject>(
  parts: ReconcileParts,
  outside: OutsideController<Resource>,
  agent: string,
  memory: FollowMemory,
): Promise<number> {
  const { api, store, clock, controller, reports } = parts;
  const { namespace, name } = locationOf(agent);
  // The agent is read first, so that the resource is never the older of the two.
  const state = await store.read((db) => findAgentState(db, agent));
  const found = await api.find<Resource>(RESOURCE_KINDS[outside.driver], namespace, name);
  const resource = found?.metadata.deletionTimestamp ? null : found;
  const driver = outsideDriverOf(state?.agent);
  const isDeleted = driver?.uid !== resource?.metadata.uid;
  if (driver?.kind === outside.driver && (isDeleted || !resource || !isGated(resource.metadata))) {
    await controller.letGo(agent, isDeleted, KUBERNETES);
    reports.delete(agent);
    return clock.now();
  }
  if (!resource || !isGated(resource.metadata)) return Infinity;
  try {
    const isBusy = await runPass({ ...parts, outside, agent, resource, memory }, state);
    memory.failure = undefined;
    return clock.now() + (isBusy ? BUSY_REFRESH_MS : IDLE_REFRESH_MS);
  } catch (error) {
    if (hasStatus(error, 409)) return clock.now();
    memory.failure = `A call to Kubernetes failed: ${messageOf(error)}.`;
    throw error;
  }
}

async function runPass<Resource extends KubeObject>(
  pass: FollowPass<Resource>,
  seen: AgentState | null,
): Promise<boolean> {
  const { api, controller, outside, agent, resource, memory } = pass;
  const known = outsideDriverOf(seen?.agent)?.uid === resource.metadata.uid ? seen : null;
  const { view, problem } = await outside.read(api, resource, known);
  if (!view) {
    await announce(pass, problem, null);
    return false;
  }

  const follow = (): Promise<void> =>
    controller.follow(agent, seen, { ...view, note: memory.failure ?? view.note });
  if (known && mustAbort(known, view) && outside.instruct) {
    // An abort waits for no write to the database. The watch then brings the next pass.
    await outside.instruct(api, resource, "abort").catch(async (error: unknown) => {
      await follow();
      throw error;
    });
    return true;
  }
  try {
    await follow();
  } catch (error) {
    if (!(error instanceof Refusal)) throw error;
    await announce(pass, new ResourceProblem("AgentInUse", error.message), null);
    return true;
  }
  await announce(pass, problem, known);
  return serveRollout(pass, view);
}

/** Reads the live rollout's pods, and then lets the controller go on if it may. Returns whether there is one. */
async function serveRollout<Resource extends KubeObject>(
  pass: FollowPass<Resource>,
  view: ControllerView,
): Promise<boolean> {
  const { api, store, clock, reports, outside, agent, resource, memory } = pass;
  const readState = (): Promise<AgentState | null> => store.read((db) => findAgentState(db, agent));
  let state = await readState();
  if (!state) return true;
  const { revision } = state.agent.desired;
  const isAway = view.progress?.share === 0;
  const standing = `${revision} ${isAway}`;
  const { inspected } = memory;
  const isDue = inspected?.standing !== standing || clock.now() >= inspected.at + BUSY_REFRESH_MS;
  if (state.live?.canary.id === view.canary && isDue) {
    // Before each step, so that a canary which has crashed does not climb.
    await inspectRollout(pass, state.live, isAway);
    memory.inspected = { standing, at: clock.now() };
    state = (await readState()) ?? state;
  }

  if (outside.instruct && state.live?.phase === "starting" && state.agent.desired.revision === revision) {
    const server = await store.read((db) => readServerState(db, clock.now()));
    if (mayGoOn(state, view, server)) await outside.instruct(api, resource, "go-on");
    if (mustRetry(state, view)) await outside.instruct(api, resource, "retry");
  }
  // An abort that came during this pass has yet to be carried out, so the sweep must still find it.
  if (!outside.instruct || !mustAbort(state, view))
    reports.set(agent, { revision, report: { kind: "pending", note: null } });
  return state.live !== null;
}

async function announce<Resource extends KubeObject>(
  { api, clock, outside, agent, resource, memory }: FollowPass<Resource>,
  problem: ResourceProblem | null,
  known: AgentState | null,
): Promise<void> {
  const before = memory.announced === undefined ? outsideDriverOf(known?.agent)?.problem : memory.announced;
  if (problem && problem.message !== before) {
    const { reason, message } = problem;
    const about = { agent, driver: outside.driver, uid: resource.metadata.uid };
    await postEvent(api, { ...about, at: clock.now(), type: "Warning", reason, message }, reason);
  }
  memory.announced = problem?.message ?? null;
}
