import { randomInt } from "node:crypto";
import { createSocket } from "node:dgram";
import { once } from "node:events";
import { connect, createServer } from "node:net";
import { Refusal } from "../../../core/refusal.ts";
import { LOOPBACK } from "../../running/aliases.ts";

/** Below the ports that the system gives to outgoing connections. */
const FIRST_PORT = 20_000;
const PORTS = 6000;
const TRIES = 100;

/**
 * A free port, which no other testbox takes until `release` is aborted. It stays unbound until its program
 * starts, so the UDP port next to it is held as the lock. The system frees that if this process dies.
 */
export async function reservePort(release: AbortSignal): Promise<number> {
  for (let tries = 0; tries < TRIES; tries++) {
    const port = FIRST_PORT + 2 * randomInt(PORTS);
    const lock = createSocket({ type: "udp4", signal: release }).unref();
    if ((await succeeds(once(lock.bind(port + 1, LOOPBACK), "listening"))) && (await isFree(port)))
      return port;
    lock.close();
  }
  throw new Refusal("busy", `No free port was found from ${FIRST_PORT} on.`);
}

async function isFree(port: number): Promise<boolean> {
  const server = createServer().listen(port, LOOPBACK);
  if (!(await succeeds(once(server, "listening")))) return false;
  await once(server.close(), "close");
  return true;
}

export async function takesConnections(port: number): Promise<boolean> {
  const socket = connect(port, LOOPBACK);
  const isConnected = await succeeds(once(socket, "connect"));
  socket.destroy();
  return isConnected;
}

function succeeds(attempt: Promise<unknown>): Promise<boolean> {
  return attempt.then(
    () => true,
    () => false,
  );
}
