import { type Finished, inShell } from "../../../local/program.ts";
import type { Service } from "../../manifest/manifest.ts";
import { environmentOf, valuesOf } from "../../running/aliases.ts";
import { BUILD_TIMEOUT_MS, type BuildStep, migrateStores } from "../../running/commands.ts";
import { requireSuccess } from "../../running/start-failure.ts";
import { startInOrder } from "../../running/start-order.ts";
import { describeRef, newPart } from "../part.ts";
import { planFork } from "./fork-pod.ts";
import { inspectFork } from "./inspect-fork.ts";
import { aliasesInCluster } from "./names.ts";
import { awaitAccepted } from "./network.ts";
import type { ForkOrigin } from "./origin.ts";
import type { ClusterObjects, PodsTestbox } from "./pods-testbox.ts";
import { RELAY_READY_LINE, relayPortOf } from "./relay.ts";
import { type PartStart, startPod } from "./start-pod.ts";

export async function startForks(testbox: PodsTestbox, objects: ClusterObjects): Promise<void> {
  const { manifest, aliases } = testbox;
  const { services } = manifest;
  objects.starts++;
  // One after another, since they share a folder.
  for (const [service, { build: command }] of Object.entries(services)) {
    if (!command) continue;
    const env = { IMAGE: String(imageOf(testbox, service, objects)) };
    const step = { service, command, env, aliases, timeoutMs: BUILD_TIMEOUT_MS };
    requireSuccess(`The build of ${service}`, await runBuildStep(testbox, step));
  }
  await Promise.all(Object.keys(services).map((name) => objects.pods.get(name)?.untilGone()));
  await migrateStores(testbox, (step) => runBuildStep(testbox, step));
  await startInOrder(services, (name) => startFork(testbox, objects, name));
}

function runBuildStep(
  { scratch, refs, folder, manifest }: PodsTestbox,
  { service, command, env, aliases, timeoutMs }: BuildStep,
): Promise<Finished> {
  const cwd = refs.get(service)?.folder ?? folder;
  return scratch.run({
    argv: inShell(command),
    cwd,
    env: environmentOf(command, env, manifest, aliases),
    timeoutMs,
  });
}

/** A node keeps the image that it has pulled for a tag, so each build after the first gets a tag of its own. */
function imageOf(
  { manifest, scratch: { id } }: PodsTestbox,
  name: string,
  objects: ClusterObjects | null,
): string | undefined {
  const { image, build } = manifest.services[name] as Service;
  const starts = objects?.starts ?? 0;
  return build && starts > 1 ? image?.replaceAll(id, `${id}-${starts}`) : image;
}

export function planOf(
  testbox: PodsTestbox,
  name: string,
  objects: ClusterObjects | null,
): ReturnType<typeof planFork> {
  const service = testbox.manifest.services[name] as Service;
  return planFork(testbox.origins.get(name) as ForkOrigin, {
    service: { ...service, image: imageOf(testbox, name, objects) },
    variables: valuesOf(service.env, aliasesInCluster(testbox)),
    relayImage: testbox.cluster.relayImage,
    hostAliases: [...(objects?.networks.values() ?? [])].flatMap(({ hostAliases }) => hostAliases),
  });
}

async function startFork(testbox: PodsTestbox, objects: ClusterObjects, name: string): Promise<void> {
  const startedAt = performance.now();
  const { fork, ready, readyWithin } = testbox.manifest.services[name] as Service;
  const { podPorts, selectedBy } = testbox.origins.get(name) as ForkOrigin;
  const plan = planOf(testbox, name, objects);
  // Again, since a build can take long, and the manifest can have been edited.
  const differences = [...plan.differences, ...(await inspectFork(testbox, name, plan))];

  const [podPort] = podPorts;
  const relay = podPort ? listenToRelay(testbox, name, podPorts, podPort) : {};
  const { log, ending } = await startPod(testbox, objects, { name, plan, ready, readyWithin, ...relay });
  for (const route of objects.networks.get(name)?.routes ?? [])
    await awaitAccepted(testbox, name, route, readyWithin);

  const image = imageOf(testbox, name, objects) ?? "the base's image";
  const where = `in its container ${plan.container}${podPort ? `, on port ${podPort}` : ""}`;
  const how = `a fork of ${fork} with ${image}${describeRef(testbox, name)} ${where}, without the labels ${selectedBy.join(", ")}`;
  testbox.parts.set(name, newPart({ name, how, differences, log, ending }, startedAt));
}

function listenToRelay(
  { reached }: PodsTestbox,
  fork: string,
  podPorts: number[],
  mainPort: number,
): Pick<PartStart, "port" | "onRelayLine" | "lackOfRelay"> {
  const requestIds = new Set<string>();
  reached.set(fork, requestIds);
  let isListening = false;
  return {
    port: relayPortOf(podPorts, mainPort),
    onRelayLine(line: string): void {
      if (line === RELAY_READY_LINE) isListening = true;
      else requestIds.add(line);
    },
    lackOfRelay: () => (isListening ? null : `nothing listens on its pod's port ${mainPort}`),
  };
}
