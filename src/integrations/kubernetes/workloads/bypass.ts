import type { V1ServiceSpec } from "@kubernetes/client-node";
import { GROUP, type KubeObject } from "../kinds.ts";
import { type Labels, selects } from "../labels.ts";
import { ResourceProblem } from "../problem.ts";
import type { AgentRollout } from "../resource.ts";
import { servingPort } from "./containers.ts";
import { isOwnedBy, labelsOfPods } from "./manifests.ts";
import type { Definition } from "./variant.ts";

const ALLOWED = `${GROUP}/allow-canary`;

export function selectsPods({ spec }: KubeObject, labels: Labels): boolean {
  const { selector = {} } = spec as V1ServiceSpec;
  return Object.keys(selector).length > 0 && selects({ matchLabels: selector }, labels);
}

/** Someone else's Service that would send requests to a variant's pods, whatever their weight. */
export function findBypass(
  services: KubeObject[],
  resource: AgentRollout,
  variant: string,
  definition: Definition,
): ResourceProblem | null {
  const labels = labelsOfPods(resource, variant, definition);
  const serving = servingPort(definition);
  const bypass = services.find((service) => {
    if (isOwnedBy(service, resource) || service.metadata.annotations?.[ALLOWED] === "true") return false;
    const { ports = [] } = service.spec as V1ServiceSpec;
    // A headless Service with no ports gives out the pods' addresses.
    const reachesPort =
      ports.length === 0 ||
      ports.some(({ targetPort }) => targetPort === serving.containerPort || targetPort === serving.name);
    return selectsPods(service, labels) && reachesPort;
  });
  if (!bypass) return null;
  return new ResourceProblem(
    "ServiceBypassesRoute",
    `The Service ${bypass.metadata.name} selects the canary's pods, and would send them requests whatever their weight. ` +
      `Delete it, or change its selector. If no user's request goes through it, annotate it with ${ALLOWED}=true.`,
  );
}
