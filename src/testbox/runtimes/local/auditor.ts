import { lookup } from "node:dns/promises";
import { networkInterfaces } from "node:os";
import { type Audit, classifyConnections, type Declared, type DeclaredRole } from "../../audit/classify.ts";
import { type Connections, endpointOf } from "../../audit/endpoints.ts";
import { sourcesOf } from "../../manifest/manifest.ts";
import type { LocalTestbox } from "./local-testbox.ts";
import { readTrace, traceFile } from "./trace.ts";

/** Returns the way to audit a testbox's connections since its services last started. */
export function createAuditor(testbox: LocalTestbox, whyUntraced: string | null): () => Promise<Audit> {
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
    const readAll = async (step: "build" | "run"): Promise<Map<string, Connections[]>> => {
      const seen = new Map<string, Connections[]>();
      for (const name of Object.keys(testbox.manifest.services))
        seen.set(name, await readTrace(traceFile(testbox.scratch, name, step)));
      return seen;
    };
    const ownAddresses = Object.values(networkInterfaces()).flatMap((list = []) =>
      list.map(({ address }) => address),
    );
    const ofServices = classifyConnections(await readAll("run"), declared, ownAddresses);
    // A build calls package registries and the like, so only its connections to a source count.
    const ofBuilds = classifyConnections(await readAll("build"), declared, ownAddresses)
      .connections.filter(({ role }) => role === "source")
      .map((connection) => ({ ...connection, service: `The build of ${connection.service}` }));
    return { ...ofServices, connections: [...ofBuilds, ...ofServices.connections] };
  };
}

function lookUpDeclared({ manifest, aliases }: LocalTestbox): Promise<Declared[]> {
  const { base, stores, services } = manifest;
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
  return Promise.all([
    ...sourcesOf(manifest).map(({ name, url }) => declare(name, "source", url)),
    ...Object.keys(stores).map((name) => declare(name, "store")),
    ...Object.keys(services).map((name) => declare(name, "service")),
    ...Object.keys(base).map((name) => declare(name, "base")),
  ]);
}
