import { createHash } from "node:crypto";
import { canonical } from "../json.ts";

export type Template = Record<string, unknown>;

export interface ConfigMapData {
  data?: Record<string, string>;
  binaryData?: Record<string, string>;
}

/** All that makes a variant. It is kept in a ControllerRevision, so its pods can be made again after the spec moves on. */
export interface Definition {
  template: Template;
  /** By the original's name. An optional one that does not exist is left out. */
  configMaps: Record<string, ConfigMapData>;
  /** The ConfigMaps that its pods use as they are, with no copy. It is left out if there are none. */
  shared?: string[];
  /** The port belongs with the pods that listen on it: a new one must not reach the baseline's Service. */
  port?: number;
}

export interface ConfigMapReference {
  name: string;
  optional?: boolean;
}

const REFERENCE_KEYS = ["configMap", "configMapRef", "configMapKeyRef"];

/** The cluster's own certificates, which must keep rotating. */
const NEVER_COPIED = "kube-root-ca.crt";

/** The references to ConfigMaps in a template's volumes, projections and environment. They are the template's own objects. */
export function configMapReferences(value: unknown): ConfigMapReference[] {
  if (typeof value !== "object" || value === null) return [];
  return Object.entries(value).flatMap(([key, inner]: [string, Partial<ConfigMapReference> | null]) => {
    if (!REFERENCE_KEYS.includes(key) || typeof inner?.name !== "string") return configMapReferences(inner);
    return inner.name === NEVER_COPIED ? [] : [inner as ConfigMapReference];
  });
}

/** Changing this would start a rollout of every agent at an upgrade. A test pins it. */
export function variantId(definition: Definition): string {
  return digest(definition).slice(0, 10);
}

export function digest(value: unknown): string {
  return createHash("sha256").update(canonical(value)).digest("hex");
}
