import { counted } from "../../../core/text/excerpts.ts";
import { CONFIG_MAP, type KubeObject, SECRET } from "../../../integrations/kubernetes/kinds.ts";
import type { Service } from "../../manifest/manifest.ts";
import { StartFailure } from "../../running/start-failure.ts";
import { type BaseCluster, orFail } from "./cluster.ts";
import type { PodPlan } from "./fork-pod.ts";
import type { PodsTestbox } from "./pods-testbox.ts";
import { secretsOf } from "./secret-values.ts";
import {
  describeSetting,
  describeSource,
  FROM_MANIFEST,
  type PodSetting,
  type SettingsSource,
  settingsOfPod,
  sourcesOfPod,
} from "./settings.ts";
import { databaseUrlsIn, leadsToSource } from "./shared-database.ts";
import { accountsForQueue, findSharedQueues } from "./shared-queue.ts";

/**
 * Reads all that a fork's pod would be given, and refuses one that would reach the base's data or take its messages.
 * Returns what a reviewer should know of it. The Secrets' values are added to the testbox's secrets.
 */
export async function inspectFork(testbox: PodsTestbox, name: string, plan: PodPlan): Promise<string[]> {
  const named = new Map(sourcesOfPod(plan).map((source) => [describeSource(source), source]));
  const values = new Map<string, Record<string, string>>();
  await Promise.all(
    [...named].map(async ([description, source]) => {
      const found = await readValues(testbox.cluster, name, source);
      const texts = Object.entries(found).map(([key, bytes]) => [key, bytes.toString()]);
      values.set(description, Object.fromEntries(texts));
      if (source.kind === "Secret") testbox.secrets.set(description, secretsOf(found, description));
    }),
  );
  const settings = settingsOfPod(plan, (source) => values.get(describeSource(source)) ?? {});
  refuseSharedDatabase(testbox, name, settings);
  refuseSharedQueue(testbox, name, settings);

  const variables = new Set(settings.filter(({ kind }) => kind === "variable").map((one) => one.name));
  testbox.inspected.set(
    name,
    [counted(variables.size, "variable"), "its commands", ...named.keys()].join(", "),
  );
  const toOtherDatabases = settings.filter(
    ({ origin, value }) => origin !== FROM_MANIFEST && databaseUrlsIn(value).length > 0,
  );
  return [...new Set(toOtherDatabases.map(describeSetting))].map(
    (setting) => `${setting} leads to a database that it shares with the base`,
  );
}

async function readValues(
  { api, namespace }: BaseCluster,
  fork: string,
  source: SettingsSource,
): Promise<Record<string, Buffer>> {
  const isSecret = source.kind === "Secret";
  const reading = api.find<KubeObject & { data?: Record<string, string> }>(
    isSecret ? SECRET : CONFIG_MAP,
    namespace,
    source.name,
  );
  const found = await orFail(`Reading ${describeSource(source)}`, reading);
  if (!found && !source.optional)
    throw new StartFailure(`The fork of ${fork} needs ${describeSource(source)}, which is not there.`);
  const entries = Object.entries(found?.data ?? {});
  return Object.fromEntries(
    entries.map(([key, value]) => [key, Buffer.from(value, isSecret ? "base64" : "utf8")]),
  );
}

function refuseSharedDatabase({ sources, cluster }: PodsTestbox, fork: string, settings: PodSetting[]): void {
  for (const { name, url } of sources) {
    const leading = settings.filter((setting) => leadsToSource(setting, url, cluster.namespace));
    if (leading.length === 0) continue;
    const where = [...new Set(leading.map(describeSetting))].join(" and ");
    const forVolumes = leading.some(({ kind }) => kind === "volume")
      ? ", and list such a volume under without"
      : "";
    throw new StartFailure(
      `The fork of ${fork} would still be given the shared source of ${name}, in ${where}. ` +
        `Set each such variable under env, as { alias: ${name} } or a part of it${forVolumes}.`,
      "",
      "failed",
    );
  }
}

function refuseSharedQueue({ manifest, origins }: PodsTestbox, fork: string, settings: PodSetting[]): void {
  const service = manifest.services[fork] as Service;
  const advice = "Give it a private queue under env. If it takes none, or may take them, say";
  const isWorker = origins.get(fork)?.services.length === 0;
  const queues = findSharedQueues(settings, service, manifest.base, isWorker);
  if (queues.length > 0)
    throw new StartFailure(
      `The fork of ${fork} could take the base's messages from the queue in ${queues.join(" and ")}. ${advice} shares: [${queues.join(", ")}]`,
    );
  if (isWorker && !accountsForQueue(settings, service))
    throw new StartFailure(
      `No Service leads to ${service.fork}, so the fork of ${fork} may be a worker that would take the base's messages. ${advice} shares: [queue]`,
    );
}
