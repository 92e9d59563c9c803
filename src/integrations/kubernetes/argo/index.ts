import type { Rollout } from "../../../core/decide/rollout/rollout.ts";
import { ARMS, byArm } from "../../../core/decide/split/split.ts";
import type { KubeApi } from "../api.ts";
import { ARGO_ROLLOUT, type KubeObject, REPLICA_SET } from "../kinds.ts";
import { byLastingName, configMapNames, readConfigMaps } from "../outside/config-maps.ts";
import type { Instruction, OutsideController, VariantComparison } from "../outside/outside-controller.ts";
import { findDefinitionChanges } from "../workloads/changes.ts";
import type { Definition, Template } from "../workloads/variant.ts";
import { readArgoRollout, waitsAtGate } from "./read-rollout.ts";
import { type ArgoRollout, HASH_LABEL } from "./rollout.ts";

/** As `kubectl argo rollouts` patches the status. Argo would undo an abort during a full promotion, so that ends too. */
const STATUS_PATCHES: Record<Instruction, object> = {
  "go-on": { pauseConditions: null },
  abort: { abort: true, promoteFull: null },
  retry: { abort: false },
};

export const argoRollouts: OutsideController<ArgoRollout> = {
  driver: "argo",
  read: async (_api, resource) => readArgoRollout(resource),
  async instruct(api: KubeApi, resource: ArgoRollout, instruction: Instruction): Promise<void> {
    if (instruction === "go-on" && !waitsAtGate(resource)) return;
    const { namespace, name, resourceVersion } = resource.metadata;
    const patch = { metadata: { namespace, name, resourceVersion }, status: STATUS_PATCHES[instruction] };
    await api.merge(ARGO_ROLLOUT, patch, "/status");
  },
  podSelectors: async (_api, _resource, rollout) => byArm((arm) => `${HASH_LABEL}=${rollout[arm].id}`),
  compare,
};

interface ReplicaSet extends KubeObject {
  spec: { template: Template & { metadata: { labels: Record<string, string> } } };
}

async function compare(
  api: KubeApi,
  { metadata }: ArgoRollout,
  rollout: Rollout,
): Promise<VariantComparison | null> {
  const { namespace, uid } = metadata;
  const [baseline, canary] = await Promise.all(
    ARMS.map(async (arm) => {
      const found = await api.list<ReplicaSet>(REPLICA_SET, namespace, `${HASH_LABEL}=${rollout[arm].id}`);
      const own = found.find((one) => one.metadata.ownerReferences?.some((owner) => owner.uid === uid));
      delete own?.spec.template.metadata.labels[HASH_LABEL];
      return own?.spec.template;
    }),
  );
  if (!baseline || !canary) return null;
  const sharedConfigMaps = configMapNames(canary).filter((name) => configMapNames(baseline).includes(name));
  const define = async (template: Template): Promise<Definition> => {
    const own = configMapNames(template).filter((name) => !sharedConfigMaps.includes(name));
    return { template, configMaps: byLastingName(await readConfigMaps(api, namespace, own)) };
  };
  return { changes: findDefinitionChanges(await define(baseline), await define(canary)), sharedConfigMaps };
}
