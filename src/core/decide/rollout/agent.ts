import type { Policy } from "../policy/policy.ts";
import type { Split, Variant } from "../split/split.ts";
import type { Promotion } from "./drift.ts";
import { CLIENTS, type Driver } from "./driver.ts";
import type { Freeze } from "./freeze.ts";
import type { Rollout } from "./rollout.ts";

export interface Agent {
  name: string;
  /** What the target is asked to apply. */
  desired: Split;
  /** What clients are given: a withdrawal of the canary at once, anything else only once it is applied. */
  served: Split;
  /** The last revision that the target reported as applied. */
  appliedRevision: number;
  /** What the target said it is waiting for. */
  targetNote: string | null;
  /** The one variant that never was a canary, so that its id keeps its config too. */
  firstBaseline: Variant;
  /** Where `revert` goes back to. */
  previousBaseline: Variant | null;
  /** What its recent promotions lost or gained, since a person last accepted that. */
  promotions: Promotion[];
  /** The policy that it was last given. A rollout that names none takes it. */
  policy: Policy | null;
  /** The rollout that started last, live or not. */
  rolloutId: string | null;
  driver: Driver;
  /** Its own freeze, which may have run out. */
  freeze?: Freeze;
}

/** An agent with the rollouts that can still change. */
export interface AgentState {
  agent: Agent;
  live: Rollout | null;
  queued: Rollout | null;
}

/** The policy's default rate, which holds outside a rollout. */
const IDLE_SAMPLING = { baseline: 0.1, canary: 1 };

export function baselineOnly(agent: string, revision: number, baseline: Variant): Split {
  return { agent, revision, baseline, canary: null, weight: 0, salt: "", sampling: IDLE_SAMPLING };
}

export function newAgent(name: string, baseline: Variant): AgentState {
  const split = baselineOnly(name, 1, baseline);
  const agent = {
    name,
    desired: split,
    served: split,
    appliedRevision: 0,
    targetNote: null,
    firstBaseline: baseline,
    previousBaseline: null,
    promotions: [],
    policy: null,
    rolloutId: null,
    driver: CLIENTS,
  };
  return { agent, live: null, queued: null };
}
