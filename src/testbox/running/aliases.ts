import { unescape as decodePercents } from "node:querystring";
import { basicVariables, pickVariables, type Variables } from "../../local/environment.ts";
import type { EnvFields } from "../manifest/fields.ts";
import type { Manifest, TestboxStore } from "../manifest/manifest.ts";
import { variablesNamedIn } from "../manifest/variables.ts";
import { SERVICE_ROLE } from "../postgres/roles.ts";
import type { Aliases } from "../runtimes/runtime.ts";

export const LOOPBACK = "127.0.0.1";

/** Where a store or a service listens. */
export interface Address {
  host: string;
  port: number;
}

/** `password` is that of the PostgreSQL stores. */
export function aliasesOf(
  { base, stores, services }: Manifest,
  addressOf: (name: string) => Address,
  password: string,
): Aliases {
  const aliases = { ...base };
  for (const [name, store] of Object.entries(stores))
    aliases[name] = urlOfStore(store, addressOf(name), password);
  for (const name of Object.keys(services)) {
    const { host, port } = addressOf(name);
    aliases[name] = `http://${host}:${port}`;
  }
  return aliases;
}

function urlOfStore(store: TestboxStore, { host, port }: Address, password: string): string {
  if (store.engine === "postgres")
    return `postgresql://${SERVICE_ROLE}:${password}@${host}:${port}/postgres${prismaSchemaOf(store.from)}`;
  // This machine reaches a pod's port through another one.
  const url = store.url.replace(/\$HOST(:\d+)?/g, (_, own) => (own ? `${host}:${port}` : host));
  return (store.engine === "image" ? url : store.url).replaceAll("$PORT", String(port));
}

/** Only Prisma takes this parameter, so it is passed on only where the tables would not be found without it. */
function prismaSchemaOf(from: string | undefined): string {
  const schema = /[?&]schema=([^&]+)/.exec(from ?? "")?.[1] ?? "public";
  return schema === "public" ? "" : `?schema=${schema}`;
}

const DEFAULT_PORTS: Record<string, string> = {
  "http:": "80",
  "https:": "443",
  "postgres:": "5432",
  "postgresql:": "5432",
  "redis:": "6379",
};

function valueOfAlias({ alias, part }: Exclude<EnvFields[string], string>, aliases: Aliases): string {
  const address = String(aliases[alias]);
  if (!part) return address;
  const { hostname, port, protocol, username, password, pathname } = new URL(
    address.includes("://") ? address : `tcp://${address}`,
  );
  const parts = {
    host: hostname,
    port: port || DEFAULT_PORTS[protocol],
    user: username,
    password,
    database: pathname.slice(1),
  };
  return decodePercents(parts[part] ?? "");
}

export function valuesOf(env: EnvFields, aliases: Aliases): Variables {
  return Object.fromEntries(
    Object.entries(env).map(([name, value]) => [
      name,
      typeof value === "string" ? value : valueOfAlias(value, aliases),
    ]),
  );
}

/** All that a shell command of the manifest gets: the basics, the variables that it names, and its own `env`. */
export function environmentOf(
  command: string,
  env: EnvFields,
  manifest: Manifest,
  aliases: Aliases,
): Variables {
  return {
    ...basicVariables(),
    ...pickVariables(manifest.variables, variablesNamedIn(command)),
    ...valuesOf(env, aliases),
  };
}

/** An address in the base may be written with a slash at its end. */
export function urlOf(aliases: Aliases, service: string, path: string): string {
  return String(aliases[service]).replace(/\/$/, "") + path;
}
