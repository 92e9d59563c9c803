import type { AgentState } from "../../../core/decide/rollout/agent.ts";
import type { ByArm } from "../../../core/decide/split/split.ts";
import type { KubeApi } from "../api.ts";
import { DEPLOYMENT, type KubeObject } from "../kinds.ts";
import { byLastingName, configMapNames, readConfigMaps } from "../outside/config-maps.ts";
import type { OutsideController, ResourceReading, VariantComparison } from "../outside/outside-controller.ts";
import { findDefinitionChanges } from "../workloads/changes.ts";
import type { Definition, Template } from "../workloads/variant.ts";
import type { FlaggerCanary } from "./canary.ts";
import { readFlaggerCanary } from "./read-canary.ts";

const PRIMARY = "-primary";

interface Deployment extends KubeObject {
  spec: { selector: { matchLabels?: Record<string, string> }; template: Template };
}

/** It is told nothing: its hooks ask. */
export const flagger: OutsideController<FlaggerCanary> = {
  driver: "flagger",
  async read(api: KubeApi, resource: FlaggerCanary, known: AgentState | null): Promise<ResourceReading> {
    const { view, problem } = readFlaggerCanary(resource, known);
    if (!view?.progress || !view.canary || view.isAborted) return { view, problem };
    const podLabels = known?.live?.podLabels ?? (await readPodLabel(api, resource)).values;
    return { view: { ...view, podLabels }, problem };
  },
  async podSelectors(api: KubeApi, resource: FlaggerCanary): Promise<ByArm<string>> {
    const { key, values } = await readPodLabel(api, resource);
    return { baseline: `${key}=${values.baseline}`, canary: `${key}=${values.canary}` };
  },
  compare,
};

function findDeployment(
  api: KubeApi,
  { metadata, spec }: FlaggerCanary,
  ending: string,
): Promise<Deployment | null> {
  return api.find<Deployment>(DEPLOYMENT, metadata.namespace, spec.targetRef.name + ending);
}

/** The one label by which Flagger tells the primary's pods from the canary's. */
async function readPodLabel(
  api: KubeApi,
  resource: FlaggerCanary,
): Promise<{ key: string; values: ByArm<string> }> {
  const primary = await findDeployment(api, resource, PRIMARY);
  const labels = Object.entries(primary?.spec.selector.matchLabels ?? {});
  const [key, baseline] = labels.find(([, value]) => value.endsWith(PRIMARY)) ?? [];
  if (!key || !baseline)
    throw new Error(`Flagger has no Deployment ${resource.spec.targetRef.name}${PRIMARY}`);
  return { key, values: { baseline, canary: baseline.slice(0, -PRIMARY.length) } };
}

async function compare(api: KubeApi, resource: FlaggerCanary): Promise<VariantComparison | null> {
  const [primary, target] = await Promise.all([
    findDeployment(api, resource, PRIMARY),
    findDeployment(api, resource, ""),
  ]);
  if (!primary || !target) return null;
  const define = async ({ spec: { template } }: Deployment): Promise<Definition> => {
    const contents = await readConfigMaps(api, resource.metadata.namespace, configMapNames(template));
    return { template: withoutFlaggersMarks(template), configMaps: byLastingName(contents) };
  };
  const changes = findDefinitionChanges(await define(primary), await define(target));
  // Scoregate may not read Secrets, so one can only be named as what is left.
  const secrets = Object.keys(resource.status?.trackedConfigs ?? {}).filter((key) =>
    key.startsWith("secret/"),
  );
  if (changes.length === 0 && secrets.length > 0)
    changes.push({ path: secrets.join(" or "), baseline: "(not read)", canary: "(changed)", isPublic: true });
  const shared = configMapNames(primary.spec.template);
  return {
    changes,
    sharedConfigMaps: configMapNames(target.spec.template).filter((name) => shared.includes(name)),
  };
}

/** In the primary's template, Flagger renames labels, ConfigMaps and Secrets, and adds an annotation. */
function withoutFlaggersMarks(template: Template): Template {
  return JSON.parse(JSON.stringify(template), (key, value: unknown) => {
    if (key === "flagger-id" || (key === "annotations" && Object.keys(value as object).length === 0))
      return undefined;
    return typeof value === "string" && value.endsWith(PRIMARY) ? value.slice(0, -PRIMARY.length) : value;
  }) as Template;
}
