// The CPU time and memory of bringing 200 resources up: Scoregate with its own, and Argo Rollouts with its own.

import { readFileSync } from "node:fs";
import { setTimeout as sleep } from "node:timers/promises";
import { max, median, min } from "simple-statistics";
import { AGENT_ROLLOUT, ARGO_ROLLOUT, HTTP_ROUTE, pathOf } from "../../src/integrations/kubernetes/kinds.ts";
import { watchUntil } from "../../src/integrations/kubernetes/watch.ts";
import { eventually } from "../../test/cluster/tools.ts";
import { REAL } from "../../test/controllers/real.ts";
import { exampleObjects } from "../../test/controllers/workload.ts";
import { report } from "../report.ts";
import { startRig } from "./rig.ts";

const NAMES = Array.from({ length: 200 }, (_, index) => `agent-${index}`);
const NAMESPACE = "default";
const REPLICAS = 2;
const ROUNDS = 3;
/** Time for a process to start, and for the work that follows the last resource's being ready. */
const SETTLE_MS = 10_000;
const TICKS_IN_SECOND = 100;

export async function weight() {
  const rounds = [];
  for (let round = 0; round < ROUNDS; round++) {
    const own = await weighScoregate();
    const [theirs, asGate] = await weighArgo();
    rounds.push({ own, theirs, asGate });
  }
  const [own, theirs, asGate] = ["own", "theirs", "asGate"].map((key) => rounds.map((round) => round[key]));
  console.log(`Scoregate with 200 AgentRollouts: ${describe(own)}`);
  console.log(`Argo Rollouts with 200 Rollouts: ${describe(theirs)}`);
  console.log(`Scoregate as the gate of those: ${describe(asGate)}`);
  const ratio = (figure) => median(own.map((one) => one[figure])) / median(theirs.map((one) => one[figure]));
  report("CPU time for 200 resources, against Argo's", ratio("seconds"), { atMost: 1.25 });
  report("Peak memory for 200 resources, against Argo's", ratio("megabytes"), { atMost: 1.75 });
}

async function weighScoregate() {
  const { cluster, server, stop } = await startRig("agent-rollout");
  const objects = NAMES.flatMap((name) => {
    const [{ metadata, spec }, ...rest] = argoObjects(name);
    const route = { parentRefs: [{ name: "edge" }], hostnames: [`${name}.example.com`] };
    const { apiVersion, kind } = AGENT_ROLLOUT;
    const own = { name: metadata.name, namespace: NAMESPACE };
    const resource = {
      apiVersion,
      kind,
      metadata: own,
      spec: { replicas: REPLICAS, route, template: spec.template },
    };
    return [...rest.filter((one) => one.kind === "ConfigMap"), resource];
  });
  const isUp = ({ status }) => status?.reason === "Serving";
  const stopGateway = acceptRoutes(cluster);
  const [figures] = await bringUp(cluster, [server.child.pid], objects, AGENT_ROLLOUT, isUp);
  stopGateway();
  await stop();
  return figures;
}

/** Plays the Gateway's part, as nothing plays NGINX's for Argo. Returns the way to stop. */
function acceptRoutes({ api, access }) {
  const accepted = new Set();
  const onChange = ({ namespace, name, generation }) => {
    if (accepted.has(`${name} ${generation}`)) return;
    accepted.add(`${name} ${generation}`);
    const condition = {
      status: "True",
      message: "",
      observedGeneration: generation,
      lastTransitionTime: "2020-01-01T00:00:00Z",
    };
    const conditions = ["Accepted", "ResolvedRefs"].map((type) => ({ ...condition, type, reason: type }));
    const parents = [{ parentRef: { name: "edge" }, controllerName: "example.com/gateway", conditions }];
    void api.merge(HTTP_ROUTE, { metadata: { namespace, name }, status: { parents } }, "/status");
  };
  const watching = new AbortController();
  void watchUntil(
    access,
    { path: pathOf(HTTP_ROUTE), onChange, onConnect() {}, onFailure() {} },
    watching.signal,
  );
  return () => watching.abort();
}

async function weighArgo() {
  const { cluster, server, stop } = await startRig("argo");
  const argo = await REAL.argo(cluster);
  const objects = NAMES.flatMap((name) => argoObjects(name).reverse());
  const isUp = ({ status }) => status?.phase === "Healthy";
  const figures = await bringUp(cluster, [argo.pid, server.child.pid], objects, ARGO_ROLLOUT, isUp);
  await server.call(`/v1/agents/${NAMESPACE}.${NAMES.at(-1)}`);
  await argo.stop();
  await stop();
  return figures;
}

/** The example under another name. */
function argoObjects(name) {
  const example = exampleObjects("argo", NAMESPACE, "").filter(({ kind }) => kind !== "Secret");
  example[0].spec.replicas = REPLICAS;
  return JSON.parse(JSON.stringify(example).replaceAll("support", name));
}

async function bringUp(cluster, pids, objects, kind, isUp) {
  await sleep(SETTLE_MS);
  const before = pids.map(usageOf);
  const startedAt = performance.now();
  await cluster.kubectl(
    ["create", "-f", "-"],
    JSON.stringify({ apiVersion: "v1", kind: "List", items: objects }),
  );
  const areAllUp = async () =>
    (await cluster.api.list(kind, NAMESPACE, "")).filter(isUp).length === NAMES.length;
  await eventually(areAllUp, 400_000, 2000);
  const elapsed = (performance.now() - startedAt) / 1000;
  await sleep(SETTLE_MS);
  return pids.map(usageOf).map(({ seconds, megabytes }, index) => ({
    seconds: seconds - before[index].seconds,
    megabytes,
    idleMegabytes: before[index].megabytes,
    elapsed,
  }));
}

/** A process's CPU time so far, and the peak of its resident memory. */
function usageOf(pid) {
  const [user, system] = readFileSync(`/proc/${pid}/stat`, "utf8").split(") ")[1].split(" ").slice(11, 13);
  const [, kilobytes] = /VmHWM:\s+(\d+)/.exec(readFileSync(`/proc/${pid}/status`, "utf8"));
  return { seconds: (Number(user) + Number(system)) / TICKS_IN_SECOND, megabytes: kilobytes / 1024 };
}

/** Each figure's median, and its range over the rounds. */
function describe(rounds) {
  const figure = (name, digits) => {
    const values = rounds.map((round) => round[name]);
    const [middle, lowest, highest] = [median, min, max].map((pick) => pick(values).toFixed(digits));
    return `${middle} (${lowest} to ${highest})`;
  };
  const memory = `${figure("megabytes", 0)} MB, and ${figure("idleMegabytes", 0)} with none`;
  return `${figure("seconds", 1)} s of CPU in ${figure("elapsed", 0)} s; ${memory}`;
}
