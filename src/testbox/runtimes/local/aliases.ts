import { unescape as decodePercents } from "node:querystring";
import { basicVariables, pickVariables, type Variables } from "../../../local/environment.ts";
import type { EnvFields } from "../../manifest/fields.ts";
import type { Manifest } from "../../manifest/manifest.ts";
import { variablesNamedIn } from "../../manifest/variables.ts";
import type { Aliases } from "../runtime.ts";
import { LOOPBACK } from "./ports.ts";
import { postgresUrl } from "./postgres.ts";

export function aliasesOf(
  { base, stores, services }: Manifest,
  ports: Record<string, number>,
  password: string,
): Aliases {
  const aliases = { ...base };
  for (const [name, store] of Object.entries(stores)) {
    const port = Number(ports[name]);
    aliases[name] =
      store.engine === "postgres"
        ? postgresUrl({ port, password }) + prismaSchemaOf(store.from)
        : store.url.replaceAll("$PORT", String(port));
  }
  for (const name of Object.keys(services)) aliases[name] = `http://${LOOPBACK}:${ports[name]}`;
  return aliases;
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

/** All that a shell command of the manifest gets: the basics, the variables that it names, and its own `env`. */
export function environmentOf(
  command: string,
  env: EnvFields,
  manifest: Manifest,
  aliases: Aliases,
): Variables {
  const own = Object.entries(env).map(([name, value]) => [
    name,
    typeof value === "string" ? value : valueOfAlias(value, aliases),
  ]);
  return {
    ...basicVariables(),
    ...pickVariables(manifest.variables, variablesNamedIn(command)),
    ...Object.fromEntries(own),
  };
}
