import { isLoopback } from "../../../core/parsing/fields.ts";
import { passwordsIn } from "../../../core/text/secrets.ts";
import { type Endpoint, endpointOf } from "../../audit/endpoints.ts";
import { FROM_MANIFEST, type PodSetting } from "./settings.ts";

// Whether a setting leads to the database that a store was copied from. This machine often knows that by another
// address than the pods do, so its name and its password count too.

const POSTGRES_URL = /postgres(?:ql)?(?:\+\w+)?:\/\/(?:[^\s/]{0,500}@)?([^\s/?"']*)(?:\/([^\s?"';]*))?/g;
const HOST_VARIABLE = /HOST|ADDR|SERVER|ENDPOINT/i;
const DATABASE_VARIABLE = /(DATABASE|DB)(_?NAME)?$/i;
const DATABASE_IN_TEXT = /(?:dbname|db_name|database)["']?\s*[=:]\s*["']?([^\s"',;&]+)/gi;
const PASSWORD_VARIABLE = /PASS|PWD|SECRET/i;
/** A shorter one is a placeholder, which other services may have too. */
const TELLING_PASSWORD_LENGTH = 12;

export interface DatabaseUrl {
  /** With its port, if it has one. */
  host: string;
  database: string;
}

export function databaseUrlsIn(text: string): DatabaseUrl[] {
  return [...text.matchAll(POSTGRES_URL)].map(([, host = "", database = ""]) => ({ host, database }));
}

export function leadsToSource(setting: PodSetting, sourceUrl: string, namespace: string): boolean {
  const endpoint = endpointOf(sourceUrl);
  if (endpoint && namesServer(setting, endpoint, namespace)) return true;
  // What the manifest says is meant, and is the way to state that a look-alike is another database.
  if (setting.origin === FROM_MANIFEST) return setting.value.includes(sourceUrl);
  const [source] = databaseUrlsIn(sourceUrl);
  if (source?.database && databasesNamedBy(setting).includes(source.database)) return true;
  return passwordsIn(sourceUrl).some((password) =>
    password.length >= TELLING_PASSWORD_LENGTH
      ? setting.value.includes(password)
      : setting.value.trim() === password && PASSWORD_VARIABLE.test(setting.name),
  );
}

function databasesNamedBy({ name, value }: PodSetting): string[] {
  return [
    ...databaseUrlsIn(value).map(({ database }) => database),
    ...[...value.matchAll(DATABASE_IN_TEXT)].map(([, database]) => String(database)),
    ...(DATABASE_VARIABLE.test(name) ? [value.trim()] : []),
  ];
}

function namesServer(
  { kind, name, value }: PodSetting,
  { host, port }: Endpoint,
  namespace: string,
): boolean {
  // In a pod, the loopback is another machine's.
  if (isLoopback(host)) return false;
  const suffixes = [`.${namespace}.svc.cluster.local`, `.${namespace}.svc`, `.${namespace}`];
  const withoutSuffix = (one: string): string => {
    const lowerCase = one.toLowerCase().replace(/\.$/, "");
    const suffix = suffixes.find((ending) => lowerCase.endsWith(ending)) ?? "";
    return lowerCase.slice(0, lowerCase.length - suffix.length).replace(/\.svc(\.cluster\.local)?$/, "");
  };
  const wanted = withoutSuffix(host);
  for (const { 1: written = "", 2: writtenPort, index } of value.matchAll(/([\w.-]+)(?::(\d+))?/g)) {
    if (withoutSuffix(written) !== wanted || (writtenPort && Number(writtenPort) !== port)) continue;
    if (written.includes(".") || writtenPort) return true;
    // A Service's bare name, such as postgres, is a common word. It counts only where a host would stand.
    const before = value.slice(Math.max(0, index - 20), index);
    const after = value.slice(index + written.length, index + written.length + 1);
    const isInUrl = before.endsWith("@") || (before.endsWith("//") && after !== ":");
    if (isInUrl || /(host|server)\w*["']?\s*[=: ]\s*["']?$/i.test(before)) return true;
    if (kind === "variable" && HOST_VARIABLE.test(name) && index === 0) return true;
  }
  return false;
}
