import { once, setMaxListeners } from "node:events";
import { type AddressInfo, createServer, type Socket } from "node:net";
import { pipeline } from "node:stream/promises";
import { createWebSocketStream, WebSocket } from "ws";
import { POD, pathOf } from "../../../integrations/kubernetes/kinds.ts";
import { LOOPBACK } from "../../running/aliases.ts";
import type { BaseCluster } from "./cluster.ts";

/** Each message begins with its channel's number. The other channel is for errors, after which the connection ends. */
const PROTOCOL = "v4.channel.k8s.io";
const DATA_CHANNEL = 0;

interface ForwardTarget {
  pod: string;
  port: number;
}

/** A loopback port whose connections the API server carries to a pod, as `kubectl port-forward` has it do. */
export interface Forward {
  port: number;
  /** Null until the pod is there. */
  target: ForwardTarget | null;
}

export async function openForward(cluster: BaseCluster, signal: AbortSignal): Promise<Forward> {
  // Each open connection listens for it.
  setMaxListeners(0, signal);
  const forward: Forward = { port: 0, target: null };
  const server = createServer({ noDelay: true }, (socket) => {
    // Whoever connected sees it break, and reports that.
    socket.on("error", () => {});
    if (forward.target) carry(socket, cluster, forward.target, signal).catch(() => socket.destroy());
    else socket.destroy();
  });
  await once(server.listen({ host: LOOPBACK, port: 0, signal }).unref(), "listening");
  forward.port = (server.address() as AddressInfo).port;
  return forward;
}

/** The library has this too, but would hold all of a database's dump in memory, and never tells a client of the end. */
async function carry(
  socket: Socket,
  { access, namespace }: BaseCluster,
  { pod, port }: ForwardTarget,
  signal: AbortSignal,
): Promise<void> {
  const url = `${access.server}${pathOf(POD, namespace, pod)}/portforward?ports=${port}`;
  const webSocket = new WebSocket(url, PROTOCOL, await access.options());
  const messages = createWebSocketStream(webSocket, { readableObjectMode: true });
  try {
    await pipeline(socket, toMessages, messages, toBytes, socket, { signal });
  } finally {
    webSocket.terminate();
  }
}

async function* toMessages(bytes: AsyncIterable<Buffer>): AsyncIterable<Buffer> {
  for await (const chunk of bytes) yield Buffer.concat([Buffer.of(DATA_CHANNEL), chunk]);
}

async function* toBytes(messages: AsyncIterable<Buffer>): AsyncIterable<Buffer> {
  // The first one only repeats the port.
  let isFirst = true;
  for await (const message of messages) {
    if (message[0] !== DATA_CHANNEL) continue;
    if (!isFirst) yield message.subarray(1);
    isFirst = false;
  }
}
