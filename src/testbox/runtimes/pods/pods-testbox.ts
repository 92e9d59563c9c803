import type { V1HostAlias } from "@kubernetes/client-node";
import type { Secret } from "../../../core/text/secrets.ts";
import type { Aliases, Part, TestboxPlan } from "../runtime.ts";
import type { BaseCluster } from "./cluster.ts";
import type { Forward } from "./forward.ts";
import type { ForkOrigin } from "./origin.ts";
import type { Owned } from "./owner.ts";
import type { RunningPod } from "./run-pod.ts";

/** A testbox whose parts are pods in the base's namespace. */
export interface PodsTestbox extends TestboxPlan {
  cluster: BaseCluster;
  /** Requests with it take the detour. */
  key: string;
  /** The password of its PostgreSQL stores. */
  password: string;
  /** The parts' addresses on this machine, and what carries each one's connections to its pod. */
  aliases: Aliases;
  forwards: Map<string, Forward>;
  origins: Map<string, ForkOrigin>;
  /** What is left to do in each store that waits for its first migration. */
  afterMigration: Map<string, () => Promise<void>>;
  parts: Map<string, Part>;
  /** The values of each Secret that a fork is given. */
  secrets: Map<string, Secret[]>;
  /** For each fork, which of its settings were read. */
  inspected: Map<string, string>;
  /** For each fork, the ids of the requests that its relay has passed on. */
  reached: Map<string, Set<string>>;
}

/** What a testbox has in the cluster. */
export interface ClusterObjects {
  owned: Owned;
  networks: Map<string, ForkNetwork>;
  /** The newest pod of each part, whether or not it came to be ready. */
  pods: Map<string, RunningPod>;
  /** How often the forks have been started. */
  starts: number;
}

export interface ForkNetwork {
  /** The names of its routes. */
  routes: string[];
  /** With these, a fork that calls one of the base's Services by its name reaches this fork instead. */
  hostAliases: V1HostAlias[];
}
