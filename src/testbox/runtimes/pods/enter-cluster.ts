import { inspectFork } from "./inspect-fork.ts";
import { createForkNetwork, createStoreService } from "./network.ts";
import { createOwner } from "./owner.ts";
import { requireBase, requireRights } from "./permission.ts";
import type { ClusterObjects, ForkNetwork, PodsTestbox } from "./pods-testbox.ts";
import { readOrigins } from "./read-base.ts";
import { planOf } from "./start-forks.ts";

/** Makes the testbox's owner, Services and routes, unless the base or a fork is refused. Nothing is written before that. */
export async function enterCluster(testbox: PodsTestbox): Promise<ClusterObjects> {
  const { cluster, manifest, scratch } = testbox;
  await requireBase(cluster);
  const [{ origins, routes }] = await Promise.all([
    readOrigins(cluster, manifest.services),
    requireRights(cluster),
  ]);
  for (const [name, origin] of origins) testbox.origins.set(name, origin);
  const forks = Object.keys(manifest.services);
  await Promise.all(forks.map((name) => inspectFork(testbox, name, planOf(testbox, name, null))));

  const owned = await createOwner(cluster, scratch);
  const networks = new Map<string, ForkNetwork>();
  await Promise.all([
    ...Object.keys(manifest.stores).map((name) => createStoreService(testbox, owned, name)),
    ...forks.map(async (name) => networks.set(name, await createForkNetwork(testbox, owned, name, routes))),
  ]);
  return { owned, networks, pods: new Map(), starts: 0 };
}
