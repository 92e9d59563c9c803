import { z } from "zod";
import { GROUP } from "../kinds.ts";
import { findRefusal, type GatewayRefusal } from "./acceptance.ts";
import { annotation, type HttpRoute, isSameIntent, readRoute } from "./http-route.ts";

// A route that a Gateway refuses fails requests, so the canary is taken out of it at once. The route that is left
// notes what was refused, so that no leader writes that again.

const notes = z.object({ digest: z.string(), reason: z.string(), message: z.string() });

export interface RefusedCanary extends GatewayRefusal {
  /** That of the refused route. Empty if the Gateway refuses the route without the canary too. */
  digest: string;
}

/** Why `wanted`, in which the canary has traffic, must not be the route. */
export function findRefusedCanary(found: HttpRoute | null, wanted: HttpRoute): RefusedCanary | null {
  if (!found) return null;
  const digest = annotation(wanted, "digest") ?? "";
  const refusal = findRefusal(found);
  if (refusal && isSameIntent(found, wanted)) return { ...refusal, digest };
  if (refusal && !readRoute(found)?.weight) return { ...refusal, digest: "" };
  const values = Object.keys(notes.shape).map((key) => [key, annotation(found, `refused-${key}`)]);
  const noted = notes.safeParse(Object.fromEntries(values)).data;
  return noted?.digest === digest ? noted : null;
}

export function withRefusalNoted(route: HttpRoute, refused: RefusedCanary | null): HttpRoute {
  const values = notes.keyof().options.map((key) => [`${GROUP}/refused-${key}`, refused?.[key] ?? ""]);
  const annotations = { ...route.metadata.annotations, ...Object.fromEntries(values) };
  return { ...route, metadata: { ...route.metadata, annotations } };
}
