import type { KubeObject } from "../kinds.ts";

export interface FlaggerAnalysis {
  interval?: string;
  threshold?: number;
  iterations?: number;
  maxWeight?: number;
  stepWeight?: number;
  stepWeights?: number[];
  webhooks?: { type?: string; url: string }[];
}

/** The fields of a Flagger Canary that Scoregate reads. */
export interface FlaggerCanary extends KubeObject {
  spec: {
    provider?: string;
    targetRef: { kind: string; name: string };
    skipAnalysis?: boolean;
    suspend?: boolean;
    analysis?: FlaggerAnalysis;
  };
  status?: {
    phase?: string;
    canaryWeight?: number;
    /** Hashes of pod templates. */
    lastAppliedSpec?: string;
    lastPromotedSpec?: string;
    /** A hash for each ConfigMap and Secret that the template uses, under a key such as `secret/keys`. */
    trackedConfigs?: Record<string, string>;
  };
}

export const HOOK_TYPES = ["confirm-traffic-increase", "confirm-promotion", "rollback"] as const;
export type HookType = (typeof HOOK_TYPES)[number];

export function hookPath(type: HookType): string {
  return `/v1/flagger/${type}`;
}
