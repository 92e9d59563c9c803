import type { GateReading } from "../../core/decide/gate/decide.ts";
import type { AgentState } from "../../core/decide/rollout/agent.ts";
import { type Change, type DecisionContext, unchanged } from "../../core/decide/rollout/change.ts";
import { GATE_ACTOR } from "../../core/decide/rollout/decision.ts";
import { readRollout, type ServerState } from "../../core/decide/rollout/read-rollout.ts";
import { evidenceOf } from "../../core/decide/rollout/settle.ts";
import type { WindowState } from "../../core/decide/rollout/window-state.ts";
import type { Clock } from "../../core/time/clock.ts";
import { findAgentStates } from "../../store/agents.ts";
import type { Db } from "../../store/schema.ts";
import { readServerState } from "../../store/server-state.ts";
import { loadWindowStates } from "../../store/windows.ts";

/** All that a transition starts from: the agent as it is stored, and the gate's reading of its open window. */
export interface Snapshot {
  change: Change;
  windowState: WindowState | null;
  reading: GateReading | null;
  context: DecisionContext;
}

export function takeSnapshot(
  state: AgentState,
  windowState: WindowState | null,
  server: ServerState,
  { actor, note }: { actor: string; note?: string },
): Snapshot {
  const reading = readRollout(state.live, windowState, server);
  const context = { ...server, actor, note: note || null, evidence: evidenceOf(state.live, reading) };
  return { change: unchanged(state), windowState, reading, context };
}

/** The gate's snapshots of several agents, by name. It takes no lock, so a commit must read its agent again. */
export async function readSnapshots(db: Db, names: string[], clock: Clock): Promise<Map<string, Snapshot>> {
  const states = await findAgentStates(db, names);
  const liveRollouts = [...states.values()].map(({ live }) => live).filter((live) => live !== null);
  const windowStates = await loadWindowStates(db, liveRollouts);
  const server = await readServerState(db, clock.now());
  const snapshots = new Map<string, Snapshot>();
  for (const [name, state] of states) {
    const windowState = windowStates.get(state.live?.id ?? "") ?? null;
    snapshots.set(name, takeSnapshot(state, windowState, server, { actor: GATE_ACTOR }));
  }
  return snapshots;
}
