import type { V1PodTemplateSpec } from "@kubernetes/client-node";
import { AGENT_ROLLOUT, GROUP, type KubeObject, type Metadata } from "../kinds.ts";
import type { Labels } from "../labels.ts";
import { type AgentRollout, agentOf } from "../resource.ts";
import { containersOf, servingPort } from "./containers.ts";
import { configMapReferences, type Definition } from "./variant.ts";

export const OWNER_LABEL = `${GROUP}/rollout`;
export const VARIANT_LABEL = `${GROUP}/variant`;
/** Selects what no AgentRollout has made. What one has made selects only its own pods. */
export const TEAMS_OWN = `!${OWNER_LABEL}`;

export const SERVICE_PORT = 80;

export function workloadName(resource: AgentRollout, variant: string): string {
  return `${resource.metadata.name}-${variant}`;
}

export function selectorOf(resource: AgentRollout, variant: string): Record<string, string> {
  return { [OWNER_LABEL]: resource.metadata.name, [VARIANT_LABEL]: variant };
}

export function labelsOfTemplate(template: V1PodTemplateSpec): Labels {
  return template.metadata?.labels ?? {};
}

export function labelsOfPods(resource: AgentRollout, variant: string, { template }: Definition): Labels {
  return { ...labelsOfTemplate(template), ...selectorOf(resource, variant) };
}

export function isOwnedBy({ metadata }: KubeObject, resource: AgentRollout): boolean {
  return metadata.ownerReferences?.some(({ uid }) => uid === resource.metadata.uid) ?? false;
}

/** No label or annotation is inherited, or GitOps tools would take the object for theirs and prune it. */
export function ownedMetadata(resource: AgentRollout, name: string, variant?: string): Metadata {
  const { namespace, name: owner, uid } = resource.metadata;
  const { apiVersion, kind } = AGENT_ROLLOUT;
  return {
    name,
    namespace,
    labels: variant ? selectorOf(resource, variant) : { [OWNER_LABEL]: owner },
    ownerReferences: [{ apiVersion, kind, name: owner, uid, controller: true }],
  };
}

export function revisionFor(resource: AgentRollout, variant: string, definition: Definition): KubeObject {
  const metadata = ownedMetadata(resource, workloadName(resource, variant), variant);
  return { metadata, revision: resource.metadata.generation, data: definition };
}

export function configMapsFor(
  resource: AgentRollout,
  variant: string,
  { configMaps }: Definition,
): KubeObject[] {
  return Object.entries(configMaps).map(([name, content]) => ({
    metadata: ownedMetadata(resource, `${workloadName(resource, variant)}-${name}`, variant),
    immutable: true,
    ...content,
  }));
}

export function deploymentFor(
  resource: AgentRollout,
  variant: string,
  definition: Definition,
  replicas: number,
): KubeObject {
  const name = workloadName(resource, variant);
  const selector = selectorOf(resource, variant);
  const template = structuredClone(definition.template) as V1PodTemplateSpec;
  template.metadata = { ...template.metadata, labels: labelsOfPods(resource, variant, definition) };
  for (const reference of configMapReferences(template.spec)) {
    if (!definition.shared?.includes(reference.name)) reference.name = `${name}-${reference.name}`;
  }

  const identity = [
    { name: "SCOREGATE_AGENT", value: agentOf(resource.metadata) },
    { name: "SCOREGATE_VARIANT", value: variant },
  ];
  for (const container of [
    ...containersOf(template, "initContainers"),
    ...containersOf(template, "containers"),
  ]) {
    const templateEnv = container.env ?? [];
    if (Array.isArray(templateEnv))
      container.env = [
        ...identity,
        ...templateEnv.filter((one) => !identity.some(({ name }) => name === one?.name)),
      ];
  }
  return {
    metadata: ownedMetadata(resource, name, variant),
    spec: { replicas, selector: { matchLabels: selector }, template },
  };
}

export function serviceFor(resource: AgentRollout, variant: string, definition: Definition): KubeObject {
  const targetPort = servingPort(definition).containerPort;
  return {
    metadata: ownedMetadata(resource, workloadName(resource, variant), variant),
    spec: {
      selector: selectorOf(resource, variant),
      ports: [{ name: "http", port: SERVICE_PORT, targetPort }],
    },
  };
}

/** Whether an object has all that is wanted of it. The API server adds defaults, so it may have more. */
export function satisfies(actual: unknown, wanted: unknown): boolean {
  if (wanted === null || wanted === undefined) return true;
  if (typeof wanted !== "object" || typeof actual !== "object" || actual === null) return actual === wanted;
  if (Array.isArray(wanted) && wanted.length !== (actual as unknown[]).length) return false;
  return Object.entries(wanted).every(([key, inner]) =>
    satisfies((actual as Record<string, unknown>)[key], inner),
  );
}
