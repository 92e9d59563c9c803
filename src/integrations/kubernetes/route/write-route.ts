import type { KubeApi } from "../api.ts";
import { GATEWAY, HTTP_ROUTE } from "../kinds.ts";
import { ResourceProblem } from "../problem.ts";
import { hasStatus } from "../request.ts";
import type { AgentRollout } from "../resource.ts";
import { satisfies } from "../workloads/manifests.ts";
import { digest } from "../workloads/variant.ts";
import { findRefusal, findUnaccepted, gatewayOf } from "./acceptance.ts";
import { type HttpRoute, isSameIntent } from "./http-route.ts";

/** Makes the route what is wanted, and says whether that undid someone's edit. */
export async function writeRoute(
  api: KubeApi,
  current: HttpRoute | null,
  wanted: HttpRoute,
): Promise<{ route: HttpRoute; restored: boolean }> {
  try {
    if (!current) return { route: await api.create(HTTP_ROUTE, wanted), restored: false };
    const owners = [...(current.metadata.ownerReferences ?? []), ...(wanted.metadata.ownerReferences ?? [])];
    // It keeps the resourceVersion that was read before the split, so a leader that stalled in between is refused.
    const metadata = {
      ...current.metadata,
      labels: { ...current.metadata.labels, ...wanted.metadata.labels },
      annotations: { ...current.metadata.annotations, ...wanted.metadata.annotations },
      ownerReferences: [...new Map(owners.map((owner) => [owner.uid, owner])).values()],
    };
    if (digest(current.spec) === digest(wanted.spec) && satisfies(current.metadata, metadata)) {
      return { route: current, restored: false };
    }
    const route = await api.replace(HTTP_ROUTE, { metadata, spec: wanted.spec });
    return {
      route,
      restored: isSameIntent(current, wanted) && route.metadata.generation !== current.metadata.generation,
    };
  } catch (error) {
    if (hasStatus(error, 404))
      throw new ResourceProblem("NoGatewayApi", "The cluster has no HTTPRoute kind. Install Gateway API.");
    throw hasStatus(error, 400, 403, 422)
      ? new ResourceProblem("RouteRefused", `The route could not be written: ${error.message}`)
      : error;
  }
}

/** Null once every Gateway has accepted the route, or else what it waits for. Throws if waiting will not help. */
export async function awaitedGateway(
  api: KubeApi,
  resource: AgentRollout,
  route: HttpRoute,
): Promise<string | null> {
  const refusal = findRefusal(route);
  if (refusal) throw new ResourceProblem("RouteNotAccepted", refusal.message);
  const parent = findUnaccepted(route);
  if (!parent) return null;
  const { name, namespace = resource.metadata.namespace } = parent;
  const gateway = gatewayOf(parent, namespace);
  // A route with a wrong parent gets no status at all. We may not be allowed to look in that namespace.
  const isMissing = await api.find(GATEWAY, namespace, name).then(
    (found) => found === null,
    () => false,
  );
  if (isMissing) throw new ResourceProblem("NoSuchGateway", `The Gateway ${gateway} does not exist.`);
  return `Waiting for the Gateway ${gateway} to accept the route.`;
}
