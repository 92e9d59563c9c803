import type { KubeApi } from "../api.ts";
import type { Kind, KubeObject, Metadata } from "../kinds.ts";
import { type LabelSelector, selects } from "../labels.ts";

export interface TargetRef {
  kind: string;
  name: string;
  /** One rule of a route, or one port of a Service. */
  sectionName?: string;
}

interface PolicyObject extends KubeObject {
  spec?: {
    targetRef?: TargetRef;
    targetRefs?: TargetRef[];
    targetSelectors?: (LabelSelector & { kind: string })[];
  };
}

/** A Gateway's policy, which attaches to routes or Services in its namespace. */
export interface GatewayPolicy {
  kind: Kind;
  object: PolicyObject;
}

export async function listPolicies(api: KubeApi, kinds: Kind[], namespace: string): Promise<GatewayPolicy[]> {
  const lists = kinds.map(async (kind) =>
    (await api.listIfServed<PolicyObject>(kind, namespace)).map((object) => ({ kind, object })),
  );
  return (await Promise.all(lists)).flat();
}

export function refsOf({ object: { spec } }: GatewayPolicy): TargetRef[] {
  return [...(spec?.targetRef ? [spec.targetRef] : []), ...(spec?.targetRefs ?? [])];
}

/** How much of an object a policy applies to. */
export function reachOf(
  policy: GatewayPolicy,
  { kind }: Kind,
  { name, labels }: Pick<Metadata, "name" | "labels">,
): "whole" | "section" | "none" {
  const refs = refsOf(policy).filter((ref) => ref.kind === kind && ref.name === name);
  const isSelected = policy.object.spec?.targetSelectors?.some(
    (one) => one.kind === kind && selects(one, labels),
  );
  if (isSelected || refs.some(({ sectionName }) => !sectionName)) return "whole";
  return refs.length > 0 ? "section" : "none";
}

export function nameOf({ kind, object }: GatewayPolicy): string {
  return `The ${kind.kind} ${object.metadata.name}`;
}
