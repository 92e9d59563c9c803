import { lookup } from "node:dns/promises";
import { networkInterfaces } from "node:os";
import type { Testbox } from "../running/testbox.ts";
import { type Audit, classifyConnections, type Declared, type DeclaredRole } from "./classify.ts";
import { endpointOf } from "./endpoints.ts";
import { type Connections, readTrace } from "./trace.ts";

/** Returns the way to audit a testbox's connections since its services last started. */
export function createAuditor(testbox: Testbox, whyUntraced: string | null): () => Promise<Audit> {
  if (whyUntraced !== null) return async () => ({ kind: "not-audited", why: whyUntraced });
  // A name's addresses can change while the services run, so it is looked up now and at each audit.
  const atStart = lookUpDeclared(testbox);
  return async () => {
    const now = await lookUpDeclared(testbox);
    const earlier = await atStart;
    const declared = now.map((one, index) => ({
      ...one,
      hosts: [...one.hosts, ...(earlier[index]?.hosts ?? [])],
    }));
    const seen = new Map<string, Connections[]>();
    for (const { name, trace } of testbox.parts.values()) if (trace) seen.set(name, await readTrace(trace));
    const ownAddresses = Object.values(networkInterfaces()).flatMap((list = []) =>
      list.map(({ address }) => address),
    );
    return classifyConnections(seen, declared, ownAddresses);
  };
}

function lookUpDeclared({ manifest: { base, stores, services }, aliases }: Testbox): Promise<Declared[]> {
  const declare = async (
    name: string,
    role: DeclaredRole,
    address = aliases[name] ?? "",
  ): Promise<Declared> => {
    const endpoint = endpointOf(address);
    if (!endpoint) return { name, role, hosts: [], port: null };
    const found = await lookup(endpoint.host, { all: true }).catch(() => []);
    return { name, role, hosts: [endpoint.host, ...found.map((one) => one.address)], port: endpoint.port };
  };
  const sources = Object.entries(stores).flatMap(([name, store]) =>
    store.engine === "postgres" && store.from ? declare(name, "source", store.from) : [],
  );
  return Promise.all([
    ...sources,
    ...Object.keys(stores).map((name) => declare(name, "store")),
    ...Object.keys(services).map((name) => declare(name, "service")),
    ...Object.keys(base).map((name) => declare(name, "base")),
  ]);
}
