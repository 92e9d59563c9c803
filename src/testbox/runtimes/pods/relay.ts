import type { V1Container } from "@kubernetes/client-node";

// The relay runs beside a fork, and every connection to the fork goes through it. It passes the bytes on unchanged, and
// prints the id of each marked request in them. So a detour is proved without any help from the service.

export const RELAY_NAME = "scoregate-relay";
export const RELAY_READY_LINE = "ready";
/** Clear of the ports that meshes' proxies take, and of those for outgoing connections. */
const FIRST_PORT = 29_170;
const NOBODY = 65_534;

/** What the restricted level of Pod Security asks for. */
export const UNPRIVILEGED = {
  runAsNonRoot: true,
  runAsUser: NOBODY,
  allowPrivilegeEscalation: false,
  capabilities: { drop: ["ALL"] },
  seccompProfile: { type: "RuntimeDefault" },
};

/** It calls the pod's own address, as the base's callers do, so that the service does not take it for a local client. */
const PROGRAM = `
const net = require("node:net");
const host = process.env.POD_IP;
const ports = process.argv.slice(1).map(Number);
const options = { allowHalfOpen: true, noDelay: true };
const MARK = /scoregate-request=([0-9a-f]{16})/g;
const MARK_LENGTH = 34;

function pass(client, port) {
  const service = net.connect({ host, port, ...options }, () => {
    let carried = "";
    client.on("data", (bytes) => {
      const text = carried + bytes.toString("latin1");
      for (const [, id] of text.matchAll(MARK)) console.log(id);
      carried = text.slice(1 - MARK_LENGTH);
    });
    client.pipe(service).pipe(client);
  });
  service.on("error", () => client.destroy());
  client.on("error", () => service.destroy());
}

function awaitService() {
  const probe = net.connect(ports[0], host, () => {
    probe.destroy();
    console.log("${RELAY_READY_LINE}");
  });
  probe.on("error", () => setTimeout(awaitService, 100));
}

ports.forEach((port, index) => net.createServer(options, (client) => pass(client, port)).listen(${FIRST_PORT} + index));
process.on("SIGTERM", () => process.exit());
awaitService();
`;

export function baggageOf(key: string, requestId: string): string {
  return `scoregate-testbox=${key},scoregate-request=${requestId}`;
}

/** For the header `baggage`, among other entries. Some Gateways match a pattern against the whole value. */
export function keyPattern(key: string): string {
  return `^(.*[, ])?scoregate-testbox=${key}([,; ].*)?$`;
}

/** The relay's port that leads to one of the pod's. */
export function relayPortOf(podPorts: number[], port: number): number {
  return FIRST_PORT + podPorts.indexOf(port);
}

/** It is ready when the first of the ports takes a connection. */
export function relayContainer(image: string, podPorts: number[]): V1Container {
  return {
    name: RELAY_NAME,
    image,
    command: ["node", "-e", PROGRAM, ...podPorts.map(String)],
    env: [{ name: "POD_IP", valueFrom: { fieldRef: { fieldPath: "status.podIP" } } }],
    resources: { requests: { cpu: "10m", memory: "64Mi" }, limits: { cpu: "1", memory: "128Mi" } },
    securityContext: { ...UNPRIVILEGED, readOnlyRootFilesystem: true },
  };
}
