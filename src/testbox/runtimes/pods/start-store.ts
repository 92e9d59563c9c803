import type { Ready } from "../../manifest/fields.ts";
import type { TestboxStore } from "../../manifest/manifest.ts";
import { READY_LINE, startPostgres } from "../../postgres/private-database.ts";
import { newPart } from "../part.ts";
import type { PodPlan } from "./fork-pod.ts";
import { addressInCluster } from "./names.ts";
import type { ClusterObjects, PodsTestbox } from "./pods-testbox.ts";
import type { RunningPod } from "./run-pod.ts";
import { startPod } from "./start-pod.ts";
import { planImageStore, planPostgres } from "./store-pod.ts";

export async function startStore(
  testbox: PodsTestbox,
  objects: ClusterObjects,
  name: string,
  store: TestboxStore,
): Promise<void> {
  const { parts, password, aliases, afterMigration } = testbox;
  const startedAt = performance.now();
  const { port } = addressInCluster(testbox, name);
  const start = (plan: PodPlan, ready: Ready | undefined): Promise<RunningPod> =>
    startPod(testbox, objects, { name, plan, port, ready, readyWithin: store.readyWithin });
  if (store.engine === "image") {
    const { log, ending } = await start(planImageStore(store), store.ready);
    parts.set(name, newPart({ name, how: store.image, log, ending }, startedAt));
  } else if (store.engine === "postgres") {
    const { server, how, differences, finish } = await startPostgres(testbox, {
      name,
      store,
      alias: String(aliases[name]),
      startServer: ({ major }) =>
        start(planPostgres(store.image ?? `postgres:${major}`, password), { log: READY_LINE }),
    });
    if (store.migrate) afterMigration.set(name, finish);
    else await finish();
    const { log, ending } = server;
    parts.set(
      name,
      newPart(
        { name, how: store.image ? `${how}, in ${store.image}` : how, differences, log, ending },
        startedAt,
      ),
    );
  }
}
