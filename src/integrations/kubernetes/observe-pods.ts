import { isDeepStrictEqual } from "node:util";
import { type BreakCause, noCrashes } from "../../core/decide/gate/pods.ts";
import type { Rollout } from "../../core/decide/rollout/rollout.ts";
import { byArm } from "../../core/decide/split/split.ts";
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

/** Tells the gate of both arms' crashes. What has been counted is stored, so a new leader goes on from there. */
export async function reportCrashes(pass: ReconcilePass, rollout: Rollout): Promise<void> {
  const { store, controller } = pass;
  const stored = storedValue<CrashLog>("crashes", rollout.id);
  const before = (await store.read(stored.get)) ?? { crashes: noCrashes(), exits: {} };
  const lists = byArm((arm) => listPods(pass, rollout[arm].id));
  const [baseline, canary] = await Promise.all([lists.baseline, lists.canary]);
  const after = withNewCrashes(before, { baseline, canary }, rollout.weight);
  if (!isDeepStrictEqual(after, before)) await store.write((db) => stored.set(db, after, rollout.id));
  await controller.notePods(rollout, { crashes: after.crashes });
}

/** How many of the pods that a variant needs are ready, and why the others are not. */
export async function describeShortage(
  pass: ReconcilePass,
  owned: OwnedObjects,
  variant: string,
  needed: number,
): Promise<BreakCause> {
  const pods = (await pass.attempt(() => listPods(pass, variant))) ?? [];
  const { why, isOwnFault } = explainUnready(pods, owned.creationFailure(variant));
  const count = `Waiting for the pods of ${variant}: ${owned.ready(variant)} of ${needed} ready.`;
  return { why: `${count} ${why}`.trim(), isOwnFault };
}
