import type { Condition } from "../kinds.ts";
import type { HttpRoute, ParentRef } from "./http-route.ts";

/** The value of each condition by which a Gateway says that some requests will fail. */
const REFUSING: Record<string, Condition["status"]> = {
  Accepted: "False",
  ResolvedRefs: "False",
  PartiallyInvalid: "True",
};

export interface GatewayRefusal {
  reason: string;
  /** For people, with the Gateway's name. */
  message: string;
}

export function gatewayOf({ namespace, name }: ParentRef, routeNamespace: string): string {
  return `${namespace ?? routeNamespace}/${name}`;
}

/** What any Gateway has against the route as it is now. */
export function findRefusal(route: HttpRoute): GatewayRefusal | null {
  for (const parent of route.spec.parentRefs ?? []) {
    const refusing = conditionsFrom(parent, route).find(({ type, status }) => REFUSING[type] === status);
    if (!refusing) continue;
    const { reason, message } = refusing;
    const gateway = gatewayOf(parent, route.metadata.namespace);
    return {
      reason,
      message: `The Gateway ${gateway} does not accept the route: ${reason}. ${message}`.trim(),
    };
  }
  return null;
}

/** The first Gateway that has not accepted the route as it is now. */
export function findUnaccepted(route: HttpRoute): ParentRef | undefined {
  const isAcceptance = ({ type, status }: Condition): boolean => type === "Accepted" && status === "True";
  return route.spec.parentRefs?.find((parent) => !conditionsFrom(parent, route).some(isAcceptance));
}

/** A status need not repeat its reference. NGINX Gateway Fabric leaves out the port, and can add the listener's name. */
function conditionsFrom(parent: ParentRef, { metadata, status }: HttpRoute): Condition[] {
  const gateway = gatewayOf(parent, metadata.namespace);
  const entries = (status?.parents ?? [])
    .map(({ parentRef, conditions }) => ({
      parentRef,
      conditions: conditions.filter(({ observedGeneration }) => observedGeneration === metadata.generation),
    }))
    .filter(
      ({ parentRef, conditions }) =>
        conditions.length > 0 && gatewayOf(parentRef, metadata.namespace) === gateway,
    )
    .filter(({ parentRef }) => parentRef.port === undefined || parentRef.port === parent.port);
  const ofSameListener = entries.filter(({ parentRef }) => parentRef.sectionName === parent.sectionName);
  const isForAnyListener = parent.sectionName === undefined && ofSameListener.length === 0;
  return (isForAnyListener ? entries : ofSameListener).flatMap(({ conditions }) => conditions);
}
