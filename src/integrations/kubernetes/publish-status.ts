import type { AgentState } from "../../core/decide/rollout/agent.ts";
import { declarationOf } from "../../core/decide/rollout/driver.ts";
import { readRollout } from "../../core/decide/rollout/read-rollout.ts";
import type { Rollout } from "../../core/decide/rollout/rollout.ts";
import { newestRollout } from "../../store/rollouts.ts";
import type { Db } from "../../store/schema.ts";
import { readServerState } from "../../store/server-state.ts";
import { loadWindowState } from "../../store/windows.ts";
import { postEvent } from "./events.ts";
import { canonical } from "./json.ts";
import { AGENT_ROLLOUT } from "./kinds.ts";
import type { ReconcilePass } from "./pass.ts";
import { type Observed, statusOf } from "./status.ts";

/** How far a pass got. */
export type PassProgress = Pick<Observed, "declaring" | "waiting" | "baselinePods" | "route">;

/** Writes the status if it has changed, with an Event for a new problem. Returns whether the template has all the traffic. */
export async function publishStatus(pass: ReconcilePass, progress: PassProgress): Promise<boolean> {
  const { api, store, resource, agent } = pass;
  const state = await pass.state();
  const now = pass.clock.now();
  const rollout = state && (await store.read((db) => findRolloutToShow(db, state)));
  const reading =
    rollout &&
    (await store.read(async (db) =>
      readRollout(rollout, await loadWindowState(db, rollout), await readServerState(db, now)),
    ));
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
    reading,
    problem,
  };
  const status = statusOf(resource, observed, now);

  if (canonical(status) !== canonical(resource.status ?? {}))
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

/** The live rollout, or else the newest one of the declared variant. */
async function findRolloutToShow(db: Db, { agent, live }: AgentState): Promise<Rollout | null> {
  const canary = declarationOf(agent)?.variant;
  const isFirstVariant = agent.rolloutId === null && canary === agent.desired.baseline.id;
  return live ?? (isFirstVariant ? null : newestRollout(db, { agent: agent.name, canary }));
}
