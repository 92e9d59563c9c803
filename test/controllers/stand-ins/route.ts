import { createHash } from "node:crypto";
import { setTimeout as sleep } from "node:timers/promises";
import { canonical } from "../../../src/integrations/kubernetes/json.ts";

export const INGRESS = { apiVersion: "networking.k8s.io/v1", kind: "Ingress", plural: "ingresses" };
export const WEIGHT = "nginx.ingress.kubernetes.io/canary-weight";

export const hashOf = (value) => createHash("sha256").update(canonical(value)).digest("hex").slice(0, 10);

/** Both controllers give NGINX its weight on a second Ingress. */
export async function setRoute(api, namespace, name, weight) {
  const metadata = { namespace, name, annotations: { [WEIGHT]: String(weight) } };
  const found = await api.find(INGRESS, namespace, name);
  if (found?.metadata.annotations[WEIGHT] === String(weight)) return;
  const spec = { defaultBackend: { service: { name: "support-canary", port: { number: 80 } } } };
  await (found ? api.merge(INGRESS, { metadata }) : api.create(INGRESS, { metadata, spec }));
}

/** Looks at each object of a kind again and again. A look that fails, as on a conflict, is made good by the next. */
export function loopOver(api, kind, gapMs, look) {
  let isStopped = false;
  const done = (async () => {
    while (!isStopped) {
      for (const object of await api.list(kind, undefined, "").catch(() => []))
        await look(object).catch(() => {});
      await sleep(gapMs);
    }
  })();
  return {
    stop() {
      isStopped = true;
      return done;
    },
  };
}
