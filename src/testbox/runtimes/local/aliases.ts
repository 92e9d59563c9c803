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
        ? postgresUrl({ port, password })
        : store.url.replaceAll("$PORT", String(port));
  }
  for (const name of Object.keys(services)) aliases[name] = `http://${LOOPBACK}:${ports[name]}`;
  return aliases;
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
    typeof value === "string" ? value : aliases[value.alias],
  ]);
  return {
    ...basicVariables(),
    ...pickVariables(manifest.variables, variablesNamedIn(command)),
    ...Object.fromEntries(own),
  };
}
