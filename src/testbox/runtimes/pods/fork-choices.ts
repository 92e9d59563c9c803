import type { V1Container } from "@kubernetes/client-node";
import { suggest } from "../../../core/parsing/issues.ts";
import type { Service } from "../../manifest/manifest.ts";
import { StartFailure } from "../../running/start-failure.ts";
import type { Workload } from "./origin.ts";

// Holds what a manifest says of a fork against its workload.

const DEFAULT_CONTAINER = "kubectl.kubernetes.io/default-container";

export function refuseUnforkable({ spec }: Workload, { fork, without = [] }: Service): void {
  const { hostNetwork, volumes = [] } = spec.template.spec;
  if (hostNetwork)
    throw new StartFailure(`${fork} uses its node's network, so a fork of it would get the base's traffic.`);
  const claims = spec.volumeClaimTemplates ?? [];
  const names = [...volumes.map(({ name }) => name), ...claims.map(({ metadata }) => metadata.name)];
  const unknown = without.find((name) => !names.includes(name));
  if (unknown) throw new StartFailure(`${fork} has no volume "${unknown}". ${suggest(unknown, names)}`);
}

/** A new image in the wrong container would leave the base's code to be proved, so this does not guess. */
export function mainContainer({ spec: { template } }: Workload, service: Service): V1Container {
  const { fork, image, container: wanted } = service;
  const { containers } = template.spec;
  const names = containers.map(({ name }) => name);
  if (wanted) {
    const named = containers.find(({ name }) => name === wanted);
    if (!named) throw new StartFailure(`${fork} has no container "${wanted}". ${suggest(wanted, names)}`);
    return named;
  }
  const alike = containers.filter((one) => repositoryOf(one.image) === repositoryOf(image));
  const candidates = alike.length > 0 ? alike : containers;
  const marked = candidates.find(({ name }) => name === template.metadata?.annotations?.[DEFAULT_CONTAINER]);
  if (marked) return marked;
  if (image && new Set(candidates.map((one) => one.image)).size > 1)
    throw new StartFailure(
      `${fork} has the containers ${names.join(" and ")}. Name the one that gets the new image, as container: NAME.`,
    );
  return candidates[0] as V1Container;
}

function repositoryOf(image = ""): string {
  return image.replace(/(:[^/@]+)?(@.*)?$/, "");
}
