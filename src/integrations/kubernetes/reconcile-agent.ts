import { declarationOf } from "../../core/decide/rollout/driver.ts";
import type { TargetReport } from "../../core/decide/rollout/react.ts";
import { messageOf } from "../../core/refusal.ts";
import { findAgents } from "../../store/agents.ts";
import { AGENT_ROLLOUT, type Metadata } from "./kinds.ts";
import { beginPass, KUBERNETES, type PassParts, type Timers } from "./pass.ts";
import { reconcile } from "./reconcile.ts";
import { hasStatus } from "./request.ts";
import { type AgentRollout, locationOf } from "./resource.ts";
import type { RecentLists } from "./workloads/recent-lists.ts";
import { configMapReferences } from "./workloads/variant.ts";

/** What the last pass found of a revision. With no revision, the pass failed, and this holds for any. */
export type Reports = Map<string, { revision?: number; report: TargetReport }>;

export interface ReconcileParts extends PassParts {
  reports: Reports;
}

/** What is remembered of a resource from one pass to the next. */
export interface ResourceMemory {
  timers: Timers;
  recentLists: RecentLists;
  /** Those that its template uses. */
  configMaps: string[];
  /** The uid and generation that the last pass read. */
  spec?: string;
  hasLiveRollout?: boolean;
}

export function specVersionOf({ uid, generation }: Metadata): string {
  return `${uid} ${generation}`;
}

/** Runs one pass, tells the controller how it went, and returns when the next is due. */
export async function reconcileAgent(
  parts: ReconcileParts,
  agent: string,
  memory: ResourceMemory,
): Promise<number> {
  const { store, clock, controller, reports } = parts;
  try {
    return await runPass(parts, agent, memory);
  } catch (error) {
    memory.recentLists.forget();
    if (hasStatus(error, 409)) return clock.now();
    const note = `A call to Kubernetes failed: ${messageOf(error)}.`;
    reports.set(agent, { report: { kind: "pending", note } });
    const [known] = await store.read((db) => findAgents(db, [agent]));
    if (known) await controller.reconcile(agent);
    throw error;
  }
}

async function runPass(parts: ReconcileParts, agent: string, memory: ResourceMemory): Promise<number> {
  const { api, store, controller, reports } = parts;
  const { namespace, name } = locationOf(agent);
  const resource = await api.find<AgentRollout>(AGENT_ROLLOUT, namespace, name);
  const [known] = await store.read((db) => findAgents(db, [agent]));
  const declared = declarationOf(known);
  const isGone = !resource || resource.metadata.deletionTimestamp !== undefined;
  if (declared && (isGone || declared.uid !== resource.metadata.uid))
    await controller.release(agent, KUBERNETES);
  if (isGone) {
    if (declared || !known) reports.delete(agent);
    return Infinity;
  }
  // A canary's traffic rests on nothing that is remembered.
  if (known?.desired.canary || memory.spec !== specVersionOf(resource.metadata)) memory.recentLists.forget();
  memory.spec = specVersionOf(resource.metadata);
  memory.hasLiveRollout = Boolean(known?.desired.canary);
  memory.configMaps = configMapReferences(resource.spec.template.spec).map((reference) => reference.name);
  const isNew = declared?.uid !== resource.metadata.uid;
  return reconcile(beginPass(parts, agent, resource, memory), isNew, async (revision, report) => {
    reports.set(agent, { revision, report });
    await controller.reconcile(agent);
  });
}
