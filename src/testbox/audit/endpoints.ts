/** A host or an IP address with a port. A Unix socket has its path as the host. */
export interface Endpoint {
  host: string;
  port: number | null;
}

export interface Connections extends Endpoint {
  count: number;
}

const DEFAULT_PORTS: Record<string, number> = {
  "http:": 80,
  "https:": 443,
  "ws:": 80,
  "wss:": 443,
  "postgres:": 5432,
  "postgresql:": 5432,
  "mysql:": 3306,
  "redis:": 6379,
  "rediss:": 6379,
  "mongodb:": 27017,
  "amqp:": 5672,
  "amqps:": 5671,
  "nats:": 4222,
};

const DNS_PORT = 53;
/** The C library asks these for names and users, and writes the system log to them. */
const SYSTEM_SOCKET = /\/nscd\/|^\/(var\/)?run\/(systemd|dbus)\/|^\/dev\/log$/;

/** Where a line of strace's output connects to. Null for UDP, which lookups "connect" with without sending anything. */
export function readTraceLine(line: string): Endpoint | null {
  if (!line.includes("connect(") || /^[^{]*<UDP/.test(line)) return null;
  const path = /sun_path="([^"]+)"/.exec(line)?.[1];
  if (path)
    return SYSTEM_SOCKET.test(path)
      ? null
      : { host: path, port: Number(/\.s\.PGSQL\.(\d+)$/.exec(path)?.[1]) || null };
  const port = Number(/_port=htons\((\d+)\)/.exec(line)?.[1]);
  const host = /(?:inet_addr\(|AF_INET6, )"(?:::ffff:)?([^"]+)"/.exec(line)?.[1];
  return host && port && port !== DNS_PORT ? { host, port } : null;
}

/** Where a URL, or a bare `host:port`, leads. Null if it names no host. */
export function endpointOf(address: string): Endpoint | null {
  const written = address.includes("://") ? address : `tcp://${address}`;
  if (!URL.canParse(written)) return null;
  const { protocol, hostname, port, searchParams } = new URL(written);
  const ownHost = hostname.replace(/^\[|\]$/g, "").replace(/%2f/gi, "/");
  const ownPort = Number(port) || (DEFAULT_PORTS[protocol] ?? null);
  if (!protocol.startsWith("postgres")) return ownHost ? { host: ownHost, port: ownPort } : null;
  return {
    host: searchParams.get("host") || ownHost || "localhost",
    port: Number(searchParams.get("port")) || ownPort,
  };
}

export function describeEndpoint({ host, port }: Endpoint): string {
  if (host.startsWith("/")) return host;
  return host.includes(":") ? `[${host}]:${port}` : `${host}:${port}`;
}
