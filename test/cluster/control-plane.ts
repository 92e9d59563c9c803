import { execFileSync, spawn } from "node:child_process";
import { randomUUID } from "node:crypto";
import { once } from "node:events";
import { mkdtempSync, openSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { KubeConfig } from "@kubernetes/client-node";
import { accessOfKubeconfig } from "../../src/integrations/kubernetes/access.ts";
import { createApi } from "../../src/integrations/kubernetes/api.ts";
import { dataPath } from "../support/data.ts";
import { freePort } from "../support/port.ts";
import { eventually, runTool, toolPath } from "./tools.ts";

const CONTROLLERS = "garbagecollector,namespace,deployment,replicaset,serviceaccount,job,ttl-after-finished";
const CONTROLLERS_FOR_NODE =
  "endpointslice,disruption,persistentvolume-binder,root-ca-cert-publisher,nodelifecycle";

export function traefikFlags(address) {
  return {
    "global.checkNewVersion": false,
    "global.sendAnonymousUsage": false,
    "entryPoints.web.address": address,
    "providers.kubernetesGateway": true,
    "providers.providersThrottleDuration": 0,
  };
}

function gatewayObjects(port) {
  const apiVersion = "gateway.networking.k8s.io/v1";
  const listener = { name: "web", protocol: "HTTP", port, allowedRoutes: { namespaces: { from: "All" } } };
  return [
    {
      apiVersion,
      kind: "GatewayClass",
      metadata: { name: "traefik" },
      spec: { controllerName: "traefik.io/gateway-controller" },
    },
    {
      apiVersion,
      kind: "Gateway",
      metadata: { name: "edge", namespace: "default" },
      spec: { gatewayClassName: "traefik", listeners: [listener] },
    },
  ];
}

/** The flags for a cluster whose pods never run, so that nothing in it calls the API server. */
const WITHOUT_NODE = {
  "advertise-address": "127.0.0.1",
  "endpoint-reconciler-type": "none",
  "disable-admission-plugins": "ServiceAccount",
};

/**
 * A real etcd, API server, controller manager and Traefik on loopback, with a Gateway named default/edge.
 * With `addressFromNode`, it is for a real node, which reaches it there and runs Traefik itself.
 */
export async function startControlPlane({ addressFromNode } = {}) {
  const folder = mkdtempSync(join(tmpdir(), "scoregate-cluster-"));
  const [etcdPort, peerPort, apiPort, gatewayPort] = [
    await freePort(),
    await freePort(),
    await freePort(),
    await freePort(),
  ];
  const running = new Map();
  const start = (name, flags, env) => {
    const log = openSync(join(folder, `${name}.log`), "a");
    const args = Object.entries(flags).map(([flag, value]) => `--${flag}=${value}`);
    const child = spawn(toolPath(name), args, {
      cwd: folder,
      stdio: ["ignore", log, log],
      env: { PATH: process.env.PATH, ...env },
    });
    running.set(name, { child, exited: once(child, "exit") });
  };
  const kill = (name) => {
    running.get(name).child.kill("SIGKILL");
    return running.get(name).exited;
  };
  const killAll = () => [...running.keys()].forEach(kill);
  process.once("exit", killAll);

  const openssl = (args) => execFileSync("openssl", args.split(" "), { cwd: folder, stdio: "ignore" });
  openssl("genrsa -out accounts.key 2048");
  const addresses = ["127.0.0.1", "10.96.0.1", addressFromNode].filter(Boolean).map((one) => `IP:${one}`);
  openssl(
    `req -x509 -newkey rsa:2048 -nodes -keyout tls.key -out tls.crt -days 2 -subj /CN=localhost -addext subjectAltName=${addresses}`,
  );
  const certificate = readFileSync(join(folder, "tls.crt"), "base64");
  const adminToken = randomUUID();
  writeFileSync(join(folder, "tokens.csv"), `${adminToken},admin,1,system:masters\n`);
  const kubeconfigFor = (token, server = `https://127.0.0.1:${apiPort}`) => {
    const path = join(folder, `${randomUUID()}.kubeconfig`);
    const config = {
      apiVersion: "v1",
      kind: "Config",
      clusters: [{ name: "test", cluster: { server, "certificate-authority-data": certificate } }],
      users: [{ name: "test", user: { token } }],
      contexts: [{ name: "test", context: { cluster: "test", user: "test" } }],
      "current-context": "test",
    };
    writeFileSync(path, JSON.stringify(config), { mode: 0o600 });
    return path;
  };
  const kubeconfig = kubeconfigFor(adminToken);
  const kubectl = (args, input) =>
    runTool("kubectl", ["--kubeconfig", kubeconfig, "--cache-dir", join(folder, "cache"), ...args], input);
  const apply = (...items) =>
    kubectl(["apply", "-f", "-"], JSON.stringify({ apiVersion: "v1", kind: "List", items }));

  const [etcd, peer] = [`http://127.0.0.1:${etcdPort}`, `http://127.0.0.1:${peerPort}`];
  start("etcd", {
    "listen-client-urls": etcd,
    "advertise-client-urls": etcd,
    "listen-peer-urls": peer,
    "initial-advertise-peer-urls": peer,
    "initial-cluster": `default=${peer}`,
  });
  const startApiServer = () => {
    start("kube-apiserver", {
      "etcd-servers": etcd,
      "bind-address": "127.0.0.1",
      ...(addressFromNode
        ? { "advertise-address": addressFromNode, "kubelet-preferred-address-types": "Hostname" }
        : WITHOUT_NODE),
      "secure-port": apiPort,
      "tls-cert-file": "tls.crt",
      "tls-private-key-file": "tls.key",
      "token-auth-file": "tokens.csv",
      "authorization-mode": "RBAC",
      "service-account-issuer": "https://localhost",
      "service-account-key-file": "accounts.key",
      "service-account-signing-key-file": "accounts.key",
      "service-cluster-ip-range": "10.96.0.0/16",
      "enable-admission-plugins": "OwnerReferencesPermissionEnforcement",
    });
    return eventually(() => kubectl(["get", "--raw", "/readyz"]));
  };
  await startApiServer();
  await kubectl(["apply", "--server-side", "-f", dataPath("gateway-api")]);
  await eventually(() => apply(...gatewayObjects(gatewayPort)));
  if (addressFromNode) start("kube-scheduler", { kubeconfig, "secure-port": 0, "leader-elect": false });
  else start("traefik", traefikFlags(`127.0.0.1:${gatewayPort}`), { KUBECONFIG: kubeconfig });

  const admin = new KubeConfig();
  admin.loadFromFile(kubeconfig);
  const access = accessOfKubeconfig(admin);
  return {
    admin,
    access,
    api: createApi(access),
    gatewayPort,
    kubeconfig,
    kubectl,
    apply,
    kubeconfigFor,
    kubeconfigOfNode: () => kubeconfigFor(adminToken, `https://${addressFromNode}:${apiPort}`),
    helm: (...args) => runTool("helm", ["--kubeconfig", kubeconfig, ...args]),
    /** Started once the chart's CRD is in, since its garbage collector is slow to learn of new kinds. */
    startControllerManager: () =>
      start("kube-controller-manager", {
        kubeconfig,
        "secure-port": 0,
        "leader-elect": false,
        controllers: addressFromNode ? `${CONTROLLERS},${CONTROLLERS_FOR_NODE}` : CONTROLLERS,
        "root-ca-file": "tls.crt",
        "node-monitor-grace-period": "10m",
        "kube-api-qps": 500,
        "kube-api-burst": 500,
      }),
    stopTraefik: () => kill("traefik"),
    stopApiServer: () => kill("kube-apiserver"),
    startApiServer,
    async stop() {
      process.off("exit", killAll);
      await Promise.all([...running.keys()].map(kill));
      rmSync(folder, { recursive: true, force: true });
    },
  };
}
