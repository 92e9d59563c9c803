import type { KubeObject } from "../kinds.ts";

export interface ArgoStep {
  setWeight?: number;
  pause?: { duration?: string | number };
}

/** The fields of an Argo Rollout that Scoregate reads. */
export interface ArgoRollout extends KubeObject {
  spec?: {
    paused?: boolean;
    rollbackWindow?: { revisions?: number };
    strategy?: {
      blueGreen?: object;
      canary?: { steps?: ArgoStep[]; trafficRouting?: { maxTrafficWeight?: number } };
    };
  };
  status?: {
    /** A number, as text. */
    observedGeneration?: string;
    conditions?: { type: string; status: string }[];
    stableRS?: string;
    currentPodHash?: string;
    currentStepHash?: string;
    currentStepIndex?: number;
    pauseConditions?: { reason: string }[];
    abort?: boolean;
    abortedAt?: string;
    replicas?: number;
    updatedReplicas?: number;
    availableReplicas?: number;
    canary?: { weights?: { canary: { weight?: number; podTemplateHash?: string }; verified?: boolean } };
  };
}

export const HASH_LABEL = "rollouts-pod-template-hash";

/** A weight of the Rollout's, as a percentage. */
export function toPercent({ spec }: ArgoRollout, weight: number): number {
  return percentOf(weight, spec?.strategy?.canary?.trafficRouting?.maxTrafficWeight ?? 100);
}

export function percentOf(part: number, whole: number): number {
  return Number(((100 * part) / whole).toFixed(2));
}
