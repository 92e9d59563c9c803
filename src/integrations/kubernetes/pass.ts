import type { AgentState } from "../../core/decide/rollout/agent.ts";
import { declarationOf } from "../../core/decide/rollout/driver.ts";
import { Refusal } from "../../core/refusal.ts";
import type { Clock } from "../../core/time/clock.ts";
import type { Controller } from "../../engine/controller/controller.ts";
import { findAgentState } from "../../store/agents.ts";
import type { Store } from "../../store/store.ts";
import type { KubeApi } from "./api.ts";
import { ResourceProblem } from "./problem.ts";
import { hasStatus } from "./request.ts";
import type { AgentRollout } from "./resource.ts";
import type { RecentLists } from "./workloads/recent-lists.ts";

/** The actor of decisions that come from a change to a resource. */
export const KUBERNETES = { actor: "kubernetes" };

export interface PassParts {
  api: KubeApi;
  store: Store;
  clock: Clock;
  controller: Controller;
}

/** One reconcile of one resource. */
export interface ReconcilePass extends PassParts {
  agent: string;
  resource: AgentRollout;
  recentLists: RecentLists;
  problems: ResourceProblem[];
  /** Transient errors that must not keep traffic from moving. They fail the pass at its end, so it is tried again. */
  postponed: unknown[];
  /** When the resource should be reconciled again, if nothing changes before. */
  dueAt: number;
  /** The agent, if the database has it under this very resource. */
  state(): Promise<AgentState | null>;
  /** Does a part of the work. A problem in it is noted, and does not stop the other parts. */
  attempt<Result>(work: () => Promise<Result>): Promise<Result | undefined>;
  /**
   * Whether a value has stayed the same for so long, over this leader's passes. If not yet, the next
   * pass is due then. A new leader starts these waits again, which only ever makes them longer.
   */
  hasBeenStableFor(name: string, value: string | null, ms: number): boolean;
}

/** Since when each value has held. */
export type Timers = Map<string, { value: string | null; since: number }>;

export function beginPass(
  parts: PassParts,
  agent: string,
  resource: AgentRollout,
  { timers, recentLists }: { timers: Timers; recentLists: RecentLists },
): ReconcilePass {
  const pass: ReconcilePass = {
    ...parts,
    agent,
    resource,
    recentLists,
    problems: [],
    postponed: [],
    dueAt: Infinity,
    async state(): Promise<AgentState | null> {
      const state = await parts.store.read((db) => findAgentState(db, agent));
      return declarationOf(state?.agent)?.uid === resource.metadata.uid ? state : null;
    },
    async attempt<Result>(work: () => Promise<Result>): Promise<Result | undefined> {
      try {
        return await work();
      } catch (error) {
        pass.problems.push(toProblem(error));
        return undefined;
      }
    },
    hasBeenStableFor(name: string, value: string | null, ms: number): boolean {
      const now = parts.clock.now();
      const known = timers.get(name);
      const since = known?.value === value ? known.since : now;
      timers.set(name, { value, since });
      if (value !== null && now < since + ms) pass.dueAt = Math.min(pass.dueAt, since + ms);
      return value !== null && now >= since + ms;
    },
  };
  return pass;
}

/** Rethrows a transient error, such as a conflict or an outage. */
function toProblem(error: unknown): ResourceProblem {
  if (error instanceof ResourceProblem) return error;
  if (error instanceof Refusal) return new ResourceProblem("AgentInUse", error.message);
  if (hasStatus(error, 400, 403, 413, 422)) return new ResourceProblem("Refused", error.message);
  throw error;
}
