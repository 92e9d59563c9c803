import { readFileSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import type { ProgramOptions } from "../../local/program.ts";
import type { PostgresStore } from "../manifest/manifest.ts";
import { StartFailure } from "../running/start-failure.ts";
import { connectionOf, DUMP_OPTIONS, type SourceFacts } from "./source.ts";
import {
  askRowSecuritySql,
  bindServicesSql,
  copyRolesSql,
  copySettingsSql,
  localeChoices,
} from "./statements.ts";

/** Runs a program to its end and returns its output, or throws a failure that begins with `what`. */
export type RunStep = (what: string, argv: string[], options: Partial<ProgramOptions>) => Promise<string>;

/** A private server, and the programs that reach it. */
export interface PostgresTools {
  name: string;
  bin: string;
  /** Its address, as the administrator. */
  url: string;
  /** Where its dumps go. */
  folder: string;
  run: RunStep;
}

/** Runs statements, and returns what they print. `what` begins the message of a failure. */
export function runSql({ bin, url, run }: PostgresTools, what: string, input: string): Promise<string> {
  const { argument, env } = connectionOf(url);
  return run(
    what,
    [join(bin, "psql"), argument, ...PSQL_OPTIONS, "--tuples-only", "--no-align", "--file=-"],
    { env, input },
  );
}

export const PSQL_OPTIONS = ["--no-psqlrc", "--quiet", "--set=ON_ERROR_STOP=1"];

/** Returns the files of the dump, in the order in which they are restored. */
export async function dumpSource(
  { name, bin, folder, run }: PostgresTools,
  store: PostgresStore,
  source: SourceFacts,
): Promise<string[]> {
  const { argument, env } = connectionOf(String(store.from));
  const parts = [store.copy === "schema" ? ["--schema-only"] : []];
  // Without a migration, a seed may fill these tables itself.
  const needsHistory =
    store.copy === "schema" && (store.migrate || !store.seed) && source.migrationTables.length > 0;
  if (needsHistory) parts.push(["--data-only", ...source.migrationTables.map((table) => `--table=${table}`)]);
  const files: string[] = [];
  for (const options of parts) {
    const file = join(folder, `${name}-${files.length}.dump`);
    await run(
      `pg_dump of the source of ${name}`,
      [join(bin, "pg_dump"), argument, `--file=${file}`, ...DUMP_OPTIONS, ...options],
      { env },
    );
    files.push(file);
  }
  return files;
}

export interface CopyPlan {
  store: PostgresStore;
  source: SourceFacts;
  dumps: string[];
  /** The role that the services act as, if row security may come to bind them. */
  role: string | null;
}

/** Returns the ways in which the copy will behave unlike its source. */
export async function restoreSource(
  tools: PostgresTools,
  { store, source, dumps, role }: CopyPlan,
): Promise<string[]> {
  const { name, bin, url, run } = tools;
  const what = `Copying the source into ${name}`;
  const available = (await runSql(tools, what, "select name from pg_available_extensions")).split("\n");
  const lacking = source.extensions.filter((one) => !available.includes(one) && !store.without.includes(one));
  if (lacking.length > 0)
    throw new StartFailure(
      `The source of ${name} has extensions that are not installed here. Install them, or leave them out: without: [${lacking.join(", ")}]`,
    );

  const localeDifference = await makeDatabase(tools, source);
  await runSql(tools, what, copyRolesSql(source));
  const { argument, env } = connectionOf(url);
  // Row security goes by who owns a table, and a view reads with its owner's rights.
  const options = ["--exit-on-error", "--no-tablespaces", ...(role ? [] : ["--no-owner", "--no-privileges"])];
  for (const dump of dumps) {
    const list = `${dump}.list`;
    await run(what, [join(bin, "pg_restore"), "--list", `--file=${list}`, dump], {});
    const isLeftOut = (entry: string): boolean =>
      store.without.includes(/ EXTENSION (?:- )?"?([\w-]+)/.exec(entry)?.[1] ?? "");
    writeFileSync(
      list,
      readFileSync(list, "utf8")
        .split("\n")
        .filter((entry) => !isLeftOut(entry))
        .join("\n"),
    );
    await run(what, [join(bin, "pg_restore"), argument, ...options, `--use-list=${list}`, dump], { env });
    rmSync(dump);
  }
  await runSql(tools, what, copySettingsSql(source, role ?? source.user));
  return localeDifference ? [localeDifference] : [];
}

/** Has the services act as `role` if the manifest names it, or row security binds it. Returns a difference, if there is one. */
export async function bindServices(
  tools: PostgresTools,
  store: PostgresStore,
  role: string | null,
): Promise<string | null> {
  const what = `Giving ${tools.name} the role ${role ?? "of its services"}`;
  const rowSecurity = (await runSql(tools, what, askRowSecuritySql(role))).trim();
  if (role && (store.role || rowSecurity === "bound")) await runSql(tools, what, bindServicesSql(role));
  if (rowSecurity !== "unbound") return null;
  return `row security is off, since it does not bind ${role ?? "the services' role"}. Name one that it binds as role`;
}

async function makeDatabase(tools: PostgresTools, { locale }: SourceFacts): Promise<string | null> {
  const outside = { ...tools, url: tools.url.replace(/\/postgres$/, "/template1") };
  let failure: unknown;
  for (const { sql, difference } of localeChoices(locale)) {
    try {
      await runSql(outside, `Making the database of ${tools.name}`, sql);
      return difference;
    } catch (error) {
      failure = error;
    }
  }
  throw failure;
}
