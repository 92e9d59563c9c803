import { execFileSync, spawn } from "node:child_process";
import { readdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { eventually, TOOLS } from "../cluster/tools.ts";
import { startClusterWithNode } from "./machine.ts";

const EXAMPLE = "examples/chain";
const REGISTRY = "localhost:5000";
const DATABASE_PORT = 30432;
const NODE_ADDRESS = "10.0.2.15";

export const CHAIN_FILES = Object.fromEntries(
  readdirSync(EXAMPLE).map((name) => [name, readFileSync(join(EXAMPLE, name), "utf8")]),
);

function startRegistry(folder) {
  const config = {
    version: "0.1",
    log: { level: "error" },
    storage: { filesystem: { rootdirectory: join(folder, "registry") } },
    http: { addr: "127.0.0.1:5000" },
  };
  const file = join(folder, "registry.json");
  writeFileSync(file, JSON.stringify(config));
  const registry = spawn(join(TOOLS, "machine/docker-registry"), ["serve", file], { stdio: "ignore" });
  process.once("exit", () => registry.kill("SIGKILL"));
  return registry;
}

/** The base of examples/chain on the real node, with a registry. `env` is a CI job's, with the example's rights. */
export async function startChain() {
  const cluster = await startClusterWithNode({ images: ["node", "postgres"], ports: [DATABASE_PORT] });
  const images = process.env.SCOREGATE_TEST_IMAGES;
  const registry = startRegistry(images);
  await eventually(() => fetch(`http://${REGISTRY}/v2/`));
  execFileSync(join(images, "bin/docker"), ["push", `${REGISTRY}/chain:base`]);
  cluster.startControllerManager();
  await cluster.untilNodeIsReady();

  const variables = { REGISTRY, GATEWAY_URL_IN_CLUSTER: `http://${NODE_ADDRESS}:${cluster.gatewayPort}` };
  const base = CHAIN_FILES["base.yaml"].replace(/\$\{(\w+)\}/g, (_, name) => variables[name]);
  await cluster.kubectl(["apply", "-f", "-"], `${base}---\n${CHAIN_FILES["ci-rights.yaml"]}`);
  const kubectl = (...args) => cluster.kubectl(["--namespace=chain", ...args]);
  await kubectl("label", "namespace", "chain", "pod-security.kubernetes.io/enforce=restricted");
  await cluster.apply({
    apiVersion: "v1",
    kind: "Service",
    metadata: { name: "postgres-from-outside", namespace: "chain" },
    spec: {
      type: "NodePort",
      selector: { app: "postgres" },
      ports: [{ port: 5432, nodePort: DATABASE_PORT }],
    },
  });
  await kubectl("wait", "deployment", "--all", "--for=condition=Available", "--timeout=10m");

  const env = {
    KUBECONFIG: cluster.kubeconfigFor((await kubectl("create", "token", "testbox", "--duration=4h")).trim()),
    PATH: `${join(images, "bin")}:${process.env.PATH}`,
    REGISTRY,
    GATEWAY_URL: `http://127.0.0.1:${cluster.gatewayPort}`,
    TEST_DATABASE_URL: `postgres://postgres:only-an-example@127.0.0.1:${DATABASE_PORT}/messages`,
  };
  const send = (text, headers) =>
    fetch(`${env.GATEWAY_URL}/messages`, { method: "POST", headers, body: JSON.stringify({ text }) });
  await eventually(async () => (await send("First")).ok, 300_000, 1000);
  return {
    cluster,
    kubectl,
    env,
    send,
    async stop() {
      registry.kill("SIGKILL");
      await cluster.stop();
    },
  };
}
