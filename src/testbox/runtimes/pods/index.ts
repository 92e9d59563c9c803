import { randomBytes } from "node:crypto";
import { setTimeout as sleep } from "node:timers/promises";
import { SECOND } from "../../../core/time/duration.ts";
import type { Finished } from "../../../local/program.ts";
import type { Audit } from "../../audit/classify.ts";
import type { ClusterFields } from "../../manifest/fields.ts";
import type { Manifest } from "../../manifest/manifest.ts";
import { BAGGAGE_VARIABLE } from "../../manifest/variables.ts";
import { aliasesOf, LOOPBACK } from "../../running/aliases.ts";
import { execWithAliases } from "../../running/commands.ts";
import { StartFailure } from "../../running/start-failure.ts";
import type { ExecOptions, Runtime, TestboxPlan } from "../runtime.ts";
import { loadCluster } from "./cluster.ts";
import { enterCluster } from "./enter-cluster.ts";
import { type Forward, openForward } from "./forward.ts";
import type { ClusterObjects, PodsTestbox } from "./pods-testbox.ts";
import { baggageOf } from "./relay.ts";
import { startForks } from "./start-forks.ts";
import { startStore } from "./start-store.ts";

/** A kubelet looks at its containers once a second, and then has to tell the API server. */
const SETTLE_MS = 2 * SECOND;
/** For a request that no check looks for. */
const NO_REQUEST_ID = "0".repeat(16);

/** Runs each store and fork as a pod in the base's namespace. Commands and checks still run on this machine. */
export async function openPodsRuntime(plan: TestboxPlan, fields: ClusterFields): Promise<Runtime> {
  const { manifest, scratch } = plan;
  const cluster = loadCluster(fields);
  const [key, password] = [randomBytes(16).toString("hex"), randomBytes(16).toString("hex")];
  const forwards = new Map<string, Forward>();
  for (const name of Object.keys({ ...manifest.stores, ...manifest.services }))
    forwards.set(name, await openForward(cluster, scratch.signal));
  const aliases = aliasesOf(
    manifest,
    (name) => ({ host: LOOPBACK, port: Number(forwards.get(name)?.port) }),
    password,
  );
  const testbox: PodsTestbox = {
    ...plan,
    cluster,
    key,
    password,
    aliases,
    forwards,
    origins: new Map(),
    afterMigration: new Map(),
    parts: new Map(),
    secrets: new Map(),
    inspected: new Map(),
    reached: new Map(),
  };
  let objects: ClusterObjects | null = null;

  return {
    aliases,
    parts: testbox.parts,
    secrets: () => [...testbox.secrets.values()].flat(),
    detour: {
      baggage: (requestId) => baggageOf(key, requestId),
      hasReached: (fork, requestId) => testbox.reached.get(fork)?.has(requestId) ?? false,
      explainMiss: (fork) =>
        objects?.networks.get(fork)?.routes.length
          ? "A service before it may have dropped the header baggage, or have called its Service directly and not through the Gateway."
          : "No HTTPRoute of the base leads to its Service, so there is no detour. In a mesh, set cluster.mesh.",
    },
    async startStores(): Promise<void> {
      const entered = await enterCluster(testbox);
      objects = entered;
      await Promise.all(
        Object.entries(manifest.stores).map(([name, store]) => startStore(testbox, entered, name, store)),
      );
    },
    async startServices(edited: Manifest): Promise<void> {
      if (!objects)
        throw new StartFailure("The testbox has not entered the cluster. Take it down, and up again.");
      await startForks({ ...testbox, manifest: edited }, objects);
    },
    exec(command: string, edited: Manifest, options: ExecOptions): Promise<Finished> {
      const env = { [BAGGAGE_VARIABLE]: baggageOf(key, NO_REQUEST_ID), ...options.env };
      return execWithAliases({ ...plan, manifest: edited }, aliases, command, { ...options, env });
    },
    async settle(signal: AbortSignal): Promise<void> {
      if (testbox.parts.size === 0) return;
      await sleep(SETTLE_MS, undefined, { signal });
      await Promise.all([...(objects?.pods.values() ?? [])].map((pod) => pod.look()));
    },
    audit: async () => auditOf(testbox),
    async stopServices(): Promise<void> {
      await Promise.all(Object.keys(manifest.services).map((name) => objects?.pods.get(name)?.remove()));
    },
  };
}

function auditOf({ inspected }: PodsTestbox): Audit {
  return {
    kind: "not-audited",
    why: "a pod's connections cannot be seen from here, so each fork's settings were searched for the shared database instead",
    instead: [
      ...[...inspected].map(([name, read]) => `Searched in ${name}: ${read}`),
      "Not searched: what is built into an image, is added to a pod as it starts or is fetched as it runs, and the commands on this machine",
    ],
  };
}
