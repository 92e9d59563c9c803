import type { Address } from "../../running/aliases.ts";
import { aliasesOf } from "../../running/aliases.ts";
import type { Aliases } from "../runtime.ts";
import type { PodsTestbox } from "./pods-testbox.ts";

export const POSTGRES_PORT = 5432;
/** In the alias of a fork that listens on nothing. */
const NO_PORT = 80;

/** The name of a part's Service, with which those of its other objects begin. The number keeps `a_b` and `a-b` apart. */
export function objectName({ scratch, manifest }: PodsTestbox, part: string): string {
  const number = Object.keys({ ...manifest.stores, ...manifest.services }).indexOf(part);
  return `${scratch.id}-${part.toLowerCase().replaceAll("_", "-")}-${number}`;
}

export function addressInCluster(testbox: PodsTestbox, part: string): Address {
  const { manifest, origins, cluster } = testbox;
  const store = manifest.stores[part];
  const ofStore = store?.engine === "image" ? store.port : POSTGRES_PORT;
  return {
    host: `${objectName(testbox, part)}.${cluster.namespace}.svc`,
    port: store ? ofStore : (origins.get(part)?.podPorts[0] ?? NO_PORT),
  };
}

/** The aliases as a pod reaches them. */
export function aliasesInCluster(testbox: PodsTestbox): Aliases {
  return aliasesOf(testbox.manifest, (part) => addressInCluster(testbox, part), testbox.password);
}
