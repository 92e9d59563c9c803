import type { AgentState } from "../../../core/decide/rollout/agent.ts";
import type { OutsideDriver } from "../../../core/decide/rollout/driver.ts";
import type { ControllerView } from "../../../core/decide/rollout/outside/view.ts";
import type { Rollout } from "../../../core/decide/rollout/rollout.ts";
import type { VariantChange } from "../../../core/decide/rollout/variant-changes.ts";
import type { ByArm } from "../../../core/decide/split/split.ts";
import type { KubeApi } from "../api.ts";
import type { KubeObject } from "../kinds.ts";
import type { ResourceProblem } from "../problem.ts";
import type { ReconcileParts } from "../reconcile-agent.ts";

export interface ResourceReading {
  /** Null until the controller has a baseline. */
  view: ControllerView | null;
  problem: ResourceProblem | null;
}

export type Instruction = "go-on" | "abort" | "retry";

/** What differs between the controllers that Scoregate can follow. */
export interface OutsideController<Resource extends KubeObject> {
  driver: OutsideDriver["kind"];
  /** `known` is its agent, if Scoregate follows this very resource already. */
  read(api: KubeApi, resource: Resource, known: AgentState | null): Promise<ResourceReading>;
  /** Left out for a controller that asks. It is refused with 409 if the resource has changed since it was read. */
  instruct?(api: KubeApi, resource: Resource, instruction: Instruction): Promise<void>;
  podSelectors(api: KubeApi, resource: Resource, rollout: Rollout): Promise<ByArm<string>>;
  /** Null if a variant's definition is not there yet. */
  compare(api: KubeApi, resource: Resource, rollout: Rollout): Promise<VariantComparison | null>;
}

export interface VariantComparison {
  changes: VariantChange[];
  /** The ConfigMaps that both variants' pods read. */
  sharedConfigMaps: string[];
}

/** What is remembered of a resource from one pass to the next. */
export interface FollowMemory {
  /** Why the last pass failed. */
  failure?: string;
  /** The problem that an Event last told of. */
  announced?: string | null;
  /** How things stood when its pods were last read, and when. */
  inspected?: { standing: string; at: number };
}

export interface FollowPass<Resource extends KubeObject> extends ReconcileParts {
  outside: OutsideController<Resource>;
  agent: string;
  resource: Resource;
  memory: FollowMemory;
}
