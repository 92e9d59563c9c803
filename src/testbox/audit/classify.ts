import { isLoopback } from "../../core/parsing/fields.ts";
import { type Connections, describeEndpoint } from "./endpoints.ts";

const MAX_UNDECLARED = 50;

/** A `source` is the shared database that a store was copied from. */
export type DeclaredRole = "source" | "store" | "service" | "base";

/** An address in the manifest, with every IP address that its host has had. */
export interface Declared {
  name: string;
  role: DeclaredRole;
  hosts: string[];
  port: number | null;
}

export interface AuditedConnection {
  service: string;
  /** The name of what it reached, or the address if the manifest does not declare it. */
  to: string;
  role: DeclaredRole | "undeclared";
  count: number;
}

export type Audit =
  | { kind: "audited"; connections: AuditedConnection[]; unused: { name: string; role: "store" | "base" }[] }
  /** `instead` says what was looked at in place of the connections, and what was not. */
  | { kind: "not-audited"; why: string; instead?: string[] };

const ORDER: AuditedConnection["role"][] = ["source", "undeclared", "store", "service", "base"];

/** Sets what each service connected to beside what is declared. `ownAddresses` are those of this machine. */
export function classifyConnections(
  seen: Map<string, Connections[]>,
  declared: Declared[],
  ownAddresses: string[],
): Extract<Audit, { kind: "audited" }> {
  // A server on this machine is the same one by any of its addresses, and by its socket.
  const identify = (host: string): string =>
    isLoopback(host) || host.startsWith("/") || [...ownAddresses, "0.0.0.0", "::"].includes(host)
      ? "here"
      : host;
  // A source that is also listed in the base is still the source.
  const candidates = declared.toSorted((left, right) => ORDER.indexOf(left.role) - ORDER.indexOf(right.role));

  const rows = new Map<string, AuditedConnection>();
  for (const [service, connections] of seen) {
    for (const { count, ...endpoint } of connections) {
      const match = candidates.find(
        ({ hosts, port }) =>
          port !== null && port === endpoint.port && hosts.map(identify).includes(identify(endpoint.host)),
      );
      const row = {
        service,
        to: match?.name ?? describeEndpoint(endpoint),
        role: match?.role ?? ("undeclared" as const),
      };
      const key = JSON.stringify(row);
      rows.set(key, { ...row, count: count + (rows.get(key)?.count ?? 0) });
    }
  }

  const all = [...rows.values()];
  const unused = declared.flatMap(({ name, role }) => {
    const isUsed = all.some((row) => row.to === name && row.role === role);
    return !isUsed && (role === "store" || role === "base") ? [{ name, role }] : [];
  });
  const connections = ORDER.flatMap((role) => {
    const own = all.filter((row) => row.role === role);
    return role === "undeclared" ? own.slice(0, MAX_UNDECLARED) : own;
  });
  return { kind: "audited", connections, unused };
}
