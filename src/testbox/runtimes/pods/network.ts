import type { V1HostAlias, V1ServicePort } from "@kubernetes/client-node";
import { SECOND, toMs } from "../../../core/time/duration.ts";
import { HTTP_ROUTE, type KubeObject, SERVICE } from "../../../integrations/kubernetes/kinds.ts";
import { findRefusal, findUnaccepted, gatewayOf } from "../../../integrations/kubernetes/route/acceptance.ts";
import type { HttpRoute } from "../../../integrations/kubernetes/route/http-route.ts";
import { waitUntil } from "../../../local/wait-until.ts";
import { StartFailure } from "../../running/start-failure.ts";
import { type BaseCluster, orFail } from "./cluster.ts";
import { addressInCluster, objectName } from "./names.ts";
import type { ForkOrigin } from "./origin.ts";
import type { Owned } from "./owner.ts";
import type { ForkNetwork, PodsTestbox } from "./pods-testbox.ts";
import { relayPortOf } from "./relay.ts";
import { type BaseRoute, detoursOfMesh, detoursOfRoutes } from "./routes.ts";

// A testbox's Services and routes. They are made before its pods, so that the cluster has long learnt of them by the
// time those are ready. Until then a request with the key fails, and does not go to the base.

/** How long a Gateway has to take a refusal back. */
const REFUSAL_STANDS_AFTER_MS = 15 * SECOND;

export async function createStoreService(testbox: PodsTestbox, owned: Owned, store: string): Promise<void> {
  const { port } = addressInCluster(testbox, store);
  const name = objectName(testbox, store);
  await createService(testbox.cluster, owned(name, name), [{ port }]);
}

export async function createForkNetwork(
  testbox: PodsTestbox,
  owned: Owned,
  fork: string,
  baseRoutes: BaseRoute[],
): Promise<ForkNetwork> {
  const { cluster, origins, key } = testbox;
  const { api, namespace, mesh } = cluster;
  const { podPorts, services } = origins.get(fork) as ForkOrigin;
  const ownName = objectName(testbox, fork);
  const copies = services.map((service, index) => ({ ...service, copy: `${ownName}-${index}` }));
  const toRelay = ({ name, port, appProtocol }: V1ServicePort, podPort: number): V1ServicePort => ({
    name,
    port,
    appProtocol,
    targetPort: relayPortOf(podPorts, podPort),
  });

  const creatingCopies = copies.map(async ({ name, copy, ports }): Promise<V1HostAlias> => {
    const ip = await createService(
      cluster,
      owned(copy, ownName),
      ports.map((port) => toRelay(port, port.targetPort)),
    );
    const suffixes = ["", `.${namespace}`, `.${namespace}.svc`, `.${namespace}.svc.cluster.local`];
    return { ip, hostnames: suffixes.map((suffix) => name + suffix) };
  });
  const [aliasPort] = podPorts;
  const [hostAliases] = await Promise.all([
    Promise.all(creatingCopies),
    aliasPort && createService(cluster, owned(ownName, ownName), [toRelay({ port: aliasPort }, aliasPort)]),
  ]);

  const forked = [...origins.values()].flatMap((origin) => origin.services.map(({ name }) => name));
  const detours = [
    ...detoursOfRoutes(baseRoutes, copies, key, forked),
    ...(mesh ? detoursOfMesh(baseRoutes, copies, key) : []),
  ];
  const creatingRoutes = detours.map(async (spec, index) => {
    const metadata = owned(`${ownName}-${index}`, ownName);
    await orFail(`Making the route to ${fork}`, api.create(HTTP_ROUTE, { metadata, spec }));
    return metadata.name;
  });
  return { routes: await Promise.all(creatingRoutes), hostAliases };
}

/** It selects the pods that have its own labels. Returns its address. */
async function createService(
  { api }: BaseCluster,
  metadata: ReturnType<Owned>,
  ports: V1ServicePort[],
): Promise<string> {
  const service: KubeObject & { spec: { clusterIP?: string; [key: string]: unknown } } = {
    metadata,
    // The address of a pod is then known before it is ready, and not some time after.
    spec: { selector: metadata.labels, ports, publishNotReadyAddresses: true },
  };
  return String(
    (await orFail(`Making the Service ${metadata.name}`, api.create(SERVICE, service))).spec.clusterIP,
  );
}

/** For when the fork is ready. A Gateway may have refused the route only while its Service had no pod. */
export async function awaitAccepted(
  { cluster, scratch }: PodsTestbox,
  fork: string,
  routeName: string,
  within: string,
): Promise<void> {
  const { api, namespace } = cluster;
  const read = async (): Promise<HttpRoute> => {
    const route = await orFail(
      `Reading the route to ${fork}`,
      api.find<HttpRoute>(HTTP_ROUTE, namespace, routeName),
    );
    if (!route) throw new StartFailure(`The route to ${fork} was removed from the cluster.`);
    return route;
  };
  const limits = (timeoutMs: number): { timeoutMs: number; signal: AbortSignal } => ({
    timeoutMs,
    signal: scratch.signal,
  });
  const hasAnswer = (route: HttpRoute): boolean => findRefusal(route) !== null || !findUnaccepted(route);
  let route = await waitUntil(read, hasAnswer, limits(toMs(within)));
  if (findRefusal(route))
    route = await waitUntil(
      read,
      (one) => !findRefusal(one) && !findUnaccepted(one),
      limits(REFUSAL_STANDS_AFTER_MS),
    );
  const [refusal, silent] = [findRefusal(route), findUnaccepted(route)];
  if (refusal) throw new StartFailure(`The detour to ${fork} was refused. ${refusal.message}`);
  if (silent)
    throw new StartFailure(
      `The detour to ${fork} was not accepted by ${gatewayOf(silent, namespace)} within ${within}.`,
    );
}
