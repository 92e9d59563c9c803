import { type BreakCause, describeEdits } from "../../../core/decide/gate/pods.ts";
import type { Rollout } from "../../../core/decide/rollout/rollout.ts";
import { ARMS } from "../../../core/decide/split/split.ts";
import { storedValue } from "../../../store/stored-values.ts";
import { storedChanges } from "../../../store/variant-changes.ts";
import { postEvent } from "../events.ts";
import { type KubeObject, POD } from "../kinds.ts";
import { countCrashes } from "../observe-pods.ts";
import type { Pod } from "../workloads/pods.ts";
import { explainUnready } from "../workloads/unready.ts";
import { digest } from "../workloads/variant.ts";
import { readConfigMaps } from "./config-maps.ts";
import type { FollowPass } from "./outside-controller.ts";

/** Tells the gate what the cluster knows of a live rollout. `isAway` says that the canary's step has no traffic. */
export async function inspectRollout<Resource extends KubeObject>(
  pass: FollowPass<Resource>,
  rollout: Rollout,
  isAway: boolean,
): Promise<void> {
  const { api, store, clock, controller, outside, agent, resource } = pass;
  const { namespace, uid } = resource.metadata;
  const selectors = await outside.podSelectors(api, resource, rollout);
  const [baseline = [], canary = []] = await Promise.all(
    ARMS.map((arm) => api.list<Pod>(POD, namespace, selectors[arm])),
  );
  const crashes = await countCrashes(store, rollout, { baseline, canary });
  const away = isAway && rollout.windows.length > 0 ? describeAbsence(canary) : null;

  const before = rollout.pods?.editedConfigMaps ?? [];
  const edited = (await findEditedConfigMaps(pass, rollout)).filter((name) => !before.includes(name));
  const edits = edited.length > 0 && { editedConfigMaps: [...before, ...edited] };
  if (edits) {
    const note = { agent, driver: outside.driver, uid, at: clock.now(), message: describeEdits(edited) };
    await postEvent(api, { ...note, type: "Warning", reason: "ConfigMapChanged" }, "config-map");
  }
  await controller.notePods(rollout, { crashes, away, ...edits });
}

function describeAbsence(canary: Pod[]): BreakCause {
  const { why, isOwnFault } = explainUnready(canary, undefined);
  return { why: `The canary has no pod that is ready. ${why}`.trim(), isOwnFault };
}

/** The first look keeps what differs between the variants, for the ticket and the page, and what they share. */
async function findEditedConfigMaps<Resource extends KubeObject>(
  { api, store, outside, resource }: FollowPass<Resource>,
  rollout: Rollout,
): Promise<string[]> {
  const digestsOf = async (names: string[]): Promise<Record<string, string>> => {
    const contents = await readConfigMaps(api, resource.metadata.namespace, names);
    return Object.fromEntries(names.map((name) => [name, digest(contents[name] ?? {})]));
  };
  const stored = storedValue<Record<string, string>>("shared-config-maps", rollout.id);
  const first = await store.read(stored.get);
  if (first) {
    const current = await digestsOf(Object.keys(first));
    return Object.keys(first).filter((name) => current[name] !== first[name]);
  }
  const comparison = await outside.compare(api, resource, rollout);
  if (!comparison) return [];
  const digests = await digestsOf(comparison.sharedConfigMaps);
  await store.write(async (db) => {
    await storedChanges(rollout.id).set(db, comparison.changes, rollout.id);
    await stored.set(db, digests, rollout.id);
  });
  return [];
}
