import { findChanges, type VariantChange } from "../../../core/decide/rollout/variant-changes.ts";
import type { Definition } from "./variant.ts";

interface Container {
  name: string;
  image?: string;
}

/** What differs between two variants: their images first, then their ConfigMaps' keys, then the rest. */
export function findDefinitionChanges(baseline: Definition, canary: Definition): VariantChange[] {
  const before = inParts(baseline);
  const after = inParts(canary);
  const images = findChanges(before.images, after.images, ["image"]);
  return [
    ...images.map((change): VariantChange => ({ ...change, isPublic: true })),
    ...findChanges(before.configMaps, after.configMaps, ["configMap"]),
    ...findChanges(before.rest, after.rest),
  ];
}

/** Containers are keyed by name, so that a change names the one that it is in. */
function inParts({ template, configMaps, shared, port }: Definition): {
  images: object;
  configMaps: object;
  rest: object;
} {
  const {
    containers = [],
    initContainers = [],
    ...spec
  } = (template.spec ?? {}) as { containers?: Container[]; initContainers?: Container[] };
  const all = [...initContainers, ...containers];
  const contents = Object.entries(configMaps).map(([name, { data, binaryData }]) => [
    name,
    { ...data, ...binaryData },
  ]);
  return {
    images: Object.fromEntries(all.map(({ name, image }) => [name, image])),
    configMaps: Object.fromEntries(contents),
    rest: {
      container: Object.fromEntries(all.map(({ name, image: _, ...container }) => [name, container])),
      template: { ...template, spec },
      sharedConfigMaps: shared,
      port,
    },
  };
}
