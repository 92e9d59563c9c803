import { mapTexts, type ValuePath, type VariableReader } from "../../core/parsing/variables.ts";
import { BASIC_VARIABLES } from "../../local/environment.ts";
import type { ManifestFields } from "./fields.ts";
import { type Check, everyAlias, firstUserOf, type Manifest } from "./manifest.ts";

const SHELL_COMMAND =
  /^((services|stores)\.[^.]+\.(build|run|migrate)|checks\.\d+\.(command|replay\.judge))$/;
const STORE_URL = /^stores\.[^.]+\.url$/;
const STORE_COMMAND = /^stores\.[^.]+\.run$/;
const SET_BY_SHELL = ["PWD"];

/** In a cluster, a command has the value of the header `baggage` in this. */
export const BAGGAGE_VARIABLE = "TESTBOX_BAGGAGE";

/** The variables that a shell command names as `${NAME}`. One in lower case is the command's own. */
export function variablesNamedIn(command: string): string[] {
  return [...command.matchAll(/\$\{([A-Z_][A-Z\d_]*)\}/g)].map(([, name]) => String(name));
}

/**
 * Fills in the caller's variables. A shell command is left as it is and gets them in its environment, so that
 * a value is never read as shell syntax or shown by `ps`.
 */
export function withVariables(manifest: ManifestFields, reader: VariableReader): ManifestFields {
  // Outside a cluster, HOST is a variable like any other.
  const keepOwn = (written: string, name: string): string =>
    name === "PORT" || manifest.cluster ? `$${name}` : written;
  return mapTexts(manifest, (text: string, path: ValuePath) => {
    const where = path.join(".");
    if (!SHELL_COMMAND.test(where))
      return reader.fillIn(STORE_URL.test(where) ? text.replace(/\$\{(PORT|HOST)\}/g, keepOwn) : text, path);
    // This one runs in a pod, which has its own variables.
    if (manifest.cluster && STORE_COMMAND.test(where)) return text;
    const provided = providedVariables(manifest, path);
    for (const name of variablesNamedIn(text)) if (!provided.includes(name)) reader.read(name, path);
    return text;
  });
}

/** What the testbox itself gives to the command at this place in the manifest. */
function providedVariables(
  { cluster, base, stores, services, checks }: ManifestFields,
  [section, key = "", field]: ValuePath,
): string[] {
  const basic = [...SET_BY_SHELL, ...BASIC_VARIABLES];
  if (section === "stores" && field === "run") return [...basic, "PORT"];
  if (section === "services" && cluster) return [...basic, "IMAGE"];
  if (section === "services") return [...basic, "PORT", ...Object.keys(services[key]?.env ?? {})];
  const aliases = everyAlias(services, Object.keys({ ...base, ...stores, ...services }));
  const own = section === "stores" ? services[firstUserOf(String(key), services) ?? ""] : checks[Number(key)];
  return [
    ...basic,
    ...(cluster ? [BAGGAGE_VARIABLE] : []),
    ...Object.keys(aliases),
    ...Object.keys(own?.env ?? {}),
  ];
}

export function withTestboxId<Part extends Manifest | Check>(part: Part, id: string): Part {
  return mapTexts(part, (text) => text.replace(/\$\{testbox\.id\}/g, id));
}
