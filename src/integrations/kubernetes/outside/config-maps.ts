import type { KubeApi } from "../api.ts";
import { CONFIG_MAP, type KubeObject } from "../kinds.ts";
import { type ConfigMapData, configMapReferences, type Template } from "../workloads/variant.ts";

/** The ending that Kustomize gives a ConfigMap's name for each content. */
const GENERATED_ENDING = /-[2456789bcdfghkmt]{10}$/;

export function configMapNames(template: Template): string[] {
  return [...new Set(configMapReferences(template.spec).map(({ name }) => name))].filter(Boolean);
}

/** By name. One that does not exist is left out. */
export async function readConfigMaps(
  api: KubeApi,
  namespace: string,
  names: string[],
): Promise<Record<string, ConfigMapData>> {
  const contents = new Map<string, ConfigMapData>();
  for (const name of names) {
    const found = await api.find<KubeObject & ConfigMapData>(CONFIG_MAP, namespace, name);
    if (found) contents.set(name, { data: found.data, binaryData: found.binaryData });
  }
  return Object.fromEntries(contents);
}

/** Under the names that they have in every variant, so that two versions of one are compared key by key. */
export function byLastingName(contents: Record<string, ConfigMapData>): Record<string, ConfigMapData> {
  const lasting = (name: string): string => name.replace(/-primary$/, "").replace(GENERATED_ENDING, "");
  return Object.fromEntries(Object.entries(contents).map(([name, data]) => [lasting(name), data]));
}
