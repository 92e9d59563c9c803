import { SECOND } from "../../../core/time/duration.ts";
import { type KubeObject, SERVICE } from "../kinds.ts";
import type { ReconcilePass } from "../pass.ts";
import { ResourceProblem } from "../problem.ts";
import { type AgentRollout, policySourceOf } from "../resource.ts";
import { isOwnedBy, ownedMetadata, VARIANT_LABEL, workloadName } from "../workloads/manifests.ts";
import { digest } from "../workloads/variant.ts";
import { SERVICE_POLICY_KINDS } from "./kinds.ts";
import { type GatewayPolicy, listPolicies, nameOf, reachOf, refsOf } from "./policy.ts";

/** These kinds are not watched, since most clusters have few of them. */
const REFRESH_MS = 10 * SECOND;

/** Gives each variant's Service a copy of the team's policies, and returns the variants that have them all, if that is known. */
export async function copyPolicies(pass: ReconcilePass, variants: string[]): Promise<Set<string> | null> {
  const { api, resource } = pass;
  const all = await pass.attempt(() => listPolicies(api, SERVICE_POLICY_KINDS, resource.metadata.namespace));
  if (!all) return null;
  const copies = all.filter(({ object }) => isOwnedBy(object, resource));
  const source = { name: policySourceOf(resource) };
  const originals = all.filter((one) => !copies.includes(one) && reachOf(one, SERVICE, source) !== "none");
  if (originals.length > 0) pass.dueAt = Math.min(pass.dueAt, pass.clock.now() + REFRESH_MS);

  const unused = new Set(copies);
  const complete = new Set(variants);
  for (const variant of variants) {
    for (const original of originals) {
      const name = copyName(resource, variant, original);
      const existing = copies.find(
        ({ kind, object }) => kind === original.kind && object.metadata.name === name,
      );
      if (existing) unused.delete(existing);
      const copy = await pass.attempt(() => writeCopy(pass, variant, original, existing?.object));
      if (!copy) complete.delete(variant);
    }
  }
  // A copy that is being replaced stays until its successor exists.
  for (const { kind, object } of unused) {
    const variant = object.metadata.labels?.[VARIANT_LABEL] ?? "";
    if (complete.has(variant) || !variants.includes(variant))
      await pass.attempt(() => api.remove(kind, object));
  }
  return complete;
}

function copyName(resource: AgentRollout, variant: string, { object }: GatewayPolicy): string {
  return `${workloadName(resource, variant)}-${object.metadata.name}`;
}

async function writeCopy(
  { api, resource }: ReconcilePass,
  variant: string,
  original: GatewayPolicy,
  existing: KubeObject | undefined,
): Promise<KubeObject> {
  const copy = copyFor(resource, variant, original);
  if (!existing) return api.create(original.kind, copy);
  if (digest(existing.spec) === digest(copy.spec)) return existing;
  return api.replace(original.kind, { metadata: existing.metadata, spec: copy.spec });
}

function copyFor(resource: AgentRollout, variant: string, original: GatewayPolicy): KubeObject {
  const source = policySourceOf(resource);
  const ref = refsOf(original).find(
    ({ kind, name, sectionName }) => kind === SERVICE.kind && name === source && !sectionName,
  );
  if (!ref) {
    throw new ResourceProblem(
      "PolicyWouldBeLost",
      `${nameOf(original)} is for one port of the Service ${source}, so it cannot be copied. Remove its sectionName.`,
    );
  }
  const target = { ...ref, name: workloadName(resource, variant) };
  const { spec } = original.object;
  return {
    metadata: ownedMetadata(resource, copyName(resource, variant, original), variant),
    spec: { ...spec, ...(spec?.targetRef ? { targetRef: target } : { targetRefs: [target] }) },
  };
}
