import type { V1Container, V1KeyToPath, V1Volume } from "@kubernetes/client-node";
import type { PodPlan } from "./fork-pod.ts";
import { RELAY_NAME } from "./relay.ts";

/** A Secret or a ConfigMap that a pod names. */
export interface SettingsSource {
  kind: "Secret" | "ConfigMap";
  name: string;
  optional?: boolean;
}

/** A source's values, by their keys. */
export type ReadSource = (source: SettingsSource) => Record<string, string>;

/** One value that a pod is given. */
export interface PodSetting {
  kind: "variable" | "volume" | "argument";
  /** That of the variable, the volume or the container. */
  name: string;
  value: string;
  /** Such as "the Secret db". */
  origin: string;
}

export const FROM_MANIFEST = "the manifest";
const FROM_TEMPLATE = "the pod's template";

/** Every value that the pod's containers would get. A variable that another one hides is left out. */
export function settingsOfPod({ spec, variables }: PodPlan, read: ReadSource): PodSetting[] {
  const containers = [...(spec.initContainers ?? []), ...spec.containers].filter(
    ({ name }) => name !== RELAY_NAME,
  );
  const ofContainers = containers.flatMap((container): PodSetting[] => {
    const words = [...(container.command ?? []), ...(container.args ?? [])];
    return [
      ...variablesOf(container, read, Object.keys(variables)),
      { kind: "argument", name: container.name, value: words.join(" "), origin: FROM_TEMPLATE },
    ];
  });
  const own = Object.entries(variables).map(
    ([name, value]): PodSetting => ({ kind: "variable", name, value, origin: FROM_MANIFEST }),
  );
  return [...own, ...ofContainers, ...(spec.volumes ?? []).flatMap((volume) => filesOf(volume, read))];
}

/** The sources that the pod names, whether or not their values are hidden. */
export function sourcesOfPod(plan: PodPlan): SettingsSource[] {
  const sources: SettingsSource[] = [];
  settingsOfPod(plan, (source) => {
    sources.push(source);
    return {};
  });
  return sources;
}

export function describeSource({ kind, name }: SettingsSource): string {
  return `the ${kind} ${name}`;
}

export function describeSetting({ kind, name, origin }: PodSetting): string {
  const what = { variable: name, volume: `the volume ${name}`, argument: `the command of ${name}` };
  return `${what[kind]} (from ${origin})`;
}

function sourceOf<Reference extends { name?: string; optional?: boolean }>(
  secret: Reference | undefined,
  configMap: Reference | undefined,
): (Reference & SettingsSource) | null {
  const reference = secret ?? configMap;
  return reference
    ? { ...reference, kind: secret ? "Secret" : "ConfigMap", name: String(reference.name) }
    : null;
}

function variablesOf(
  { envFrom = [], env = [] }: V1Container,
  read: ReadSource,
  hidden: string[],
): PodSetting[] {
  const byName = new Map<string, PodSetting>();
  const set = (name: string, value: string, origin: string): void => {
    if (!hidden.includes(name)) byName.set(name, { kind: "variable", name, value, origin });
  };
  const expand = (value: string): string =>
    value.replace(/\$\(([\w.-]+)\)/g, (reference, name) => byName.get(name)?.value ?? reference);
  for (const { prefix = "", secretRef, configMapRef } of envFrom) {
    const source = sourceOf(secretRef, configMapRef);
    if (!source) continue;
    for (const [key, value] of Object.entries(read(source))) set(prefix + key, value, describeSource(source));
  }
  for (const { name, value = "", valueFrom } of env) {
    const source = sourceOf(valueFrom?.secretKeyRef, valueFrom?.configMapKeyRef);
    const found = source ? read(source)[source.key] : expand(value);
    // An optional key that is absent leaves the earlier value in place.
    if (found !== undefined) set(name, found, source ? describeSource(source) : FROM_TEMPLATE);
  }
  return [...byName.values()];
}

function filesOf({ name, secret, configMap, projected }: V1Volume, read: ReadSource): PodSetting[] {
  const parts = [
    { secret: secret && { ...secret, name: secret.secretName }, configMap },
    ...(projected?.sources ?? []),
  ];
  return parts.flatMap((part) => {
    const source = sourceOf<{ name?: string; items?: V1KeyToPath[] }>(part.secret, part.configMap);
    if (!source) return [];
    return Object.entries(read(source))
      .filter(([key]) => !source.items?.length || source.items.some((item) => item.key === key))
      .map(([, value]): PodSetting => ({ kind: "volume", name, value, origin: describeSource(source) }));
  });
}
