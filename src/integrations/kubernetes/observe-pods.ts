import { isDeepStrictEqual } from "node:util";
import { type BreakCause, type Crashes, noCrashes } from "../../core/decide/gate/pods.ts";
import type { Rollout } from "../../core/decide/rollout/rollout.ts";
import { type ByArm, byArm } from "../../core/decide/split/split.ts";
import type { Store } from "../../store/store.ts";
import { storedValue } from "../../store/stored-values.ts";
import { POD } from "./kinds.ts";
import type { ReconcilePass } from "./pass.ts";
import { type CrashLog, withNewCrashes } from "./workloads/crashes.ts";
import { selectorOf } from "./workloads/manifests.ts";
import type { OwnedObjects } from "./workloads/owned.ts";
import type { Pod } from "./workloads/pods.ts";
import { explainUnready } from "./workloads/unready.ts";

function listPods({ api, resource }: ReconcilePass, variant: string): Promise<Pod[]> {
  const labels = Object.entries(selectorOf(resource, variant)).map(([key, value]) => `${key}=${value}`);
  return api.list<Pod>(POD, resource.metadata.namespace, labels.join());
}

export async function reportCrashes(pass: ReconcilePass, rollout: Rollout): Promise<void> {
  const lists = byArm((arm) => listPods(pass, rollout[arm].id));
  const [baseline, canary] = await Promise.all([lists.baseline, lists.canary]);
  await pass.controller.notePods(rollout, {
    crashes: await countCrashes(pass.store, rollout, { baseline, canary }),
  });
}

/** Both arms' crashes so far. What has been counted is stored, so a new leader goes on from there. */
export async function countCrashes(store: Store, rollout: Rollout, pods: ByArm<Pod[]>): Promise<Crashes> {
  const stored = storedValue<CrashLog>("crashes", rollout.id);
  const before = (await store.read(stored.get)) ?? { crashes: noCrashes(), exits: {} };
  const after = withNewCrashes(before, pods, rollout.weight);
  if (!isDeepStrictEqual(after, before)) await store.write((db) => stored.set(db, after, rollout.id));
  return after.crashes;
}

/** How many of the pods that a variant needs are ready, and why the others are not. */
export async function describeShortage(
  pass: ReconcilePass,
  owned: OwnedObjects,
  variant: string,
  needed: number,
): Promise<BreakCause> {
  const hasDeployment = owned.sizes.has(variant);
  const pods = hasDeployment ? await pass.attempt(() => listPods(pass, variant)) : [];
  const { why, isOwnFault } = explainUnready(pods ?? [], owned.creationFailure(variant));
  const count = `Waiting for the pods of ${variant}: ${owned.ready(variant)} of ${needed} ready.`;
  return { why: `${count} ${why}`.trim(), isOwnFault };
}
