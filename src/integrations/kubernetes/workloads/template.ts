import type { KubeApi } from "../api.ts";
import { CONFIG_MAP, DEPLOYMENT, type KubeObject, REVISION, SERVICE } from "../kinds.ts";
import { ResourceProblem } from "../problem.ts";
import { hasStatus } from "../request.ts";
import type { AgentRollout } from "../resource.ts";
import { deploymentFor, revisionFor, serviceFor } from "./manifests.ts";
import type { OwnedObjects } from "./owned.ts";
import { type ConfigMapData, configMapReferences, type Definition } from "./variant.ts";

/** The template with the content of its ConfigMaps, as they are now. */
export async function readDefinition(api: KubeApi, { metadata, spec }: AgentRollout): Promise<Definition> {
  const configMaps = new Map<string, ConfigMapData>();
  const references = configMapReferences(spec.template.spec);
  const shared = [...new Set(spec.sharedConfigMaps)]
    .filter((name) => references.some((one) => one.name === name))
    .sort();
  for (const { name, optional } of references) {
    if (configMaps.has(name) || shared.includes(name) || !name) continue;
    const found = await api.find<KubeObject & ConfigMapData>(CONFIG_MAP, metadata.namespace, name);
    if (found) configMaps.set(name, { data: found.data, binaryData: found.binaryData });
    else if (!optional)
      throw new ResourceProblem(
        "MissingConfigMap",
        `The template uses the ConfigMap ${name}, which does not exist.`,
      );
  }
  return {
    template: spec.template,
    configMaps: Object.fromEntries(configMaps),
    shared: shared.length > 0 ? shared : undefined,
    port: spec.route.port,
  };
}

/** Checks a new variant by a dry run, and keeps its definition. */
export async function recordVariant(
  owned: OwnedObjects,
  resource: AgentRollout,
  variant: string,
  definition: Definition,
): Promise<void> {
  try {
    await owned.ensure(DEPLOYMENT, deploymentFor(resource, variant, definition, 1), { dryRun: true });
    await owned.ensure(SERVICE, serviceFor(resource, variant, definition), { dryRun: true });
  } catch (error) {
    throw hasStatus(error, 400, 422) ? new ResourceProblem("InvalidTemplate", error.message) : error;
  }
  await owned.ensure(REVISION, revisionFor(resource, variant, definition));
}
