import { ARGO_ROLLOUT, REPLICA_SET } from "../../../src/integrations/kubernetes/kinds.ts";
import { hashOf, loopOver, setRoute } from "./route.ts";

const HASH = "rollouts-pod-template-hash";

/** Stands in for Argo Rollouts, as far as the scenarios go. They pass on the real one too. */
export function argoStandIn({ api }) {
  return loopOver(api, ARGO_ROLLOUT, 50, async (rollout) => {
    const { metadata, spec, status: before = {} } = rollout;
    const status = nextStatus(rollout);
    const { stableRS, currentPodHash, currentStepIndex, abort } = status;
    const { steps = [], trafficRouting } = spec.strategy.canary ?? {};
    const weights = steps.slice(0, currentStepIndex + 1).flatMap(({ setWeight }) => setWeight ?? []);
    const weight = abort || stableRS === currentPodHash ? 0 : (weights.at(-1) ?? 0);
    const canaryPods = Math.ceil((spec.replicas * weight) / 100);
    const updatedReplicas = stableRS === currentPodHash ? spec.replicas : canaryPods;
    await scale(api, rollout, currentPodHash, updatedReplicas);

    const replicas = trafficRouting ? spec.replicas + canaryPods : spec.replicas;
    Object.assign(status, { replicas, availableReplicas: replicas, updatedReplicas });
    if (trafficRouting) {
      await setRoute(api, metadata.namespace, `${metadata.name}-support-canary`, weight);
      const stable = { weight: 100 - weight, podTemplateHash: stableRS };
      status.canary = { weights: { canary: { weight, podTemplateHash: currentPodHash }, stable } };
    }
    if (hashOf(status) !== hashOf(before)) await api.replace(ARGO_ROLLOUT, { ...rollout, status }, "/status");
  });
}

function nextStatus({ metadata, spec, status = {} }) {
  const steps = spec.strategy.canary?.steps ?? [];
  const currentPodHash = hashOf(spec.template);
  const { stableRS = currentPodHash, currentStepIndex: index, pauseConditions, controllerPause } = status;
  const seen = {
    observedGeneration: String(metadata.generation),
    currentPodHash,
    currentStepHash: hashOf(steps),
  };
  const at = (currentStepIndex, more) => ({ ...seen, stableRS, currentStepIndex, ...more });
  const now = new Date().toISOString().replace(/\.\d+/, "");

  if (stableRS === currentPodHash) return at(steps.length);
  if (seen.currentPodHash !== status.currentPodHash || seen.currentStepHash !== status.currentStepHash)
    return at(0);
  if (status.promoteFull) return at(steps.length);
  if (status.abort) return at(0, { abort: true, abortedAt: status.abortedAt ?? now });
  if (index === steps.length) return at(index, { stableRS: currentPodHash });
  if (!steps[index].pause || (controllerPause && !pauseConditions)) return at(index + 1);
  const conditions = pauseConditions ?? [{ reason: "CanaryPauseStep", startTime: now }];
  return at(index, { controllerPause: true, pauseConditions: conditions });
}

async function scale(api, { apiVersion, kind, metadata, spec }, hash, replicas) {
  const { namespace, name, uid } = metadata;
  const found = await api.find(REPLICA_SET, namespace, `${name}-${hash}`);
  if (found?.spec.replicas === replicas) return;
  const labels = { ...spec.template.metadata.labels, [HASH]: hash };
  const own = {
    namespace,
    name: `${name}-${hash}`,
    labels,
    ownerReferences: [{ apiVersion, kind, name, uid }],
  };
  const template = { ...spec.template, metadata: { labels } };
  const replicaSet = { metadata: own, spec: { replicas, selector: { matchLabels: labels }, template } };
  await (found ? api.merge(REPLICA_SET, replicaSet) : api.create(REPLICA_SET, replicaSet));
}
