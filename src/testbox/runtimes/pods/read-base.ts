import {
  DAEMON_SET,
  DEPLOYMENT,
  HTTP_ROUTE,
  type Kind,
  type KubeObject,
  REPLICA_SET,
  SERVICE,
  STATEFUL_SET,
} from "../../../integrations/kubernetes/kinds.ts";
import type { Service } from "../../manifest/manifest.ts";
import { StartFailure } from "../../running/start-failure.ts";
import { type BaseCluster, orFail } from "./cluster.ts";
import { type BaseService, type ForkOrigin, originOf, type Workload } from "./origin.ts";
import { TESTBOX_LABEL } from "./owner.ts";
import type { BaseRoute } from "./routes.ts";

/** Reads what each fork is made from, by the fork's name, and the routes that are not another testbox's. */
export async function readOrigins(
  { api, namespace }: BaseCluster,
  forks: Record<string, Service>,
): Promise<{ origins: Map<string, ForkOrigin>; routes: BaseRoute[] }> {
  const list = <Found extends KubeObject>(kind: Kind): Promise<Found[]> =>
    orFail(`Listing the base's ${kind.plural}`, api.listIfServed<Found>(kind, namespace));
  const readWorkload = async ([name, { fork = "" }]: [string, Service]): Promise<[string, Workload]> => {
    const [kind, workloadName = ""] = fork.split("/");
    const reading = api.find<Workload>(
      kind === "deployment" ? DEPLOYMENT : STATEFUL_SET,
      namespace,
      workloadName,
    );
    const workload = await orFail(`Reading ${fork}`, reading);
    if (!workload) throw new StartFailure(`The namespace ${namespace} has no ${fork} for ${name} to fork.`);
    return [name, workload];
  };
  const [workloads, services, replicaSets, daemonSets, routes] = await Promise.all([
    Promise.all(Object.entries(forks).map(readWorkload)),
    list<BaseService>(SERVICE),
    list<Workload>(REPLICA_SET),
    list<Workload>(DAEMON_SET),
    list<BaseRoute>(HTTP_ROUTE),
  ]);
  const controllers = [...replicaSets, ...daemonSets];
  const origins = new Map<string, ForkOrigin>();
  for (const [name, workload] of workloads)
    origins.set(name, originOf(workload, services, controllers, forks[name]?.port));
  return {
    origins,
    routes: routes.filter(({ metadata }) => !metadata.labels?.[TESTBOX_LABEL]),
  };
}
