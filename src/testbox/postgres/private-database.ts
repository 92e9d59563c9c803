import { existsSync, readFileSync } from "node:fs";
import { join, resolve } from "node:path";
import { toMs } from "../../core/time/duration.ts";
import { basicVariables } from "../../local/environment.ts";
import type { PostgresStore } from "../manifest/manifest.ts";
import { requireSuccess } from "../running/start-failure.ts";
import type { TestboxPlan } from "../runtimes/runtime.ts";
import {
  bindServices,
  dumpSource,
  type PostgresTools,
  PSQL_OPTIONS,
  type RunStep,
  restoreSource,
  runSql,
} from "./copy.ts";
import { chooseInstall, findInstalls, type PostgresInstall } from "./install.ts";
import { asAdmin } from "./roles.ts";
import { connectionOf, readSourceFacts } from "./source.ts";
import { rolesOfSeedSql } from "./statements.ts";

/** The data is thrown away, so nothing is synced. With mmap, a killed server leaves no shared memory behind. */
export const THROWAWAY_SETTINGS = [
  "unix_socket_directories=",
  "fsync=off",
  "synchronous_commit=off",
  "full_page_writes=off",
  "dynamic_shared_memory_type=mmap",
].flatMap((setting) => ["-c", setting]);

export const READY_LINE = "ready to accept connections";

/** This machine's programs, whose version the server must have. */
export interface ServerTools extends PostgresInstall {
  run: RunStep;
}

export interface PostgresPlan<Server> {
  name: string;
  store: PostgresStore;
  /** Its address from this machine. */
  alias: string;
  /** Starts an empty server there, and waits until it is ready. */
  startServer(tools: ServerTools): Promise<Server>;
}

export interface StartedPostgres<Server> {
  server: Server;
  how: string;
  /** The ways in which it behaves unlike its source. `finish` can add one. */
  differences: string[];
  /** Runs the seed, and binds the services by row security. It is for after the migration. */
  finish(): Promise<void>;
}

/** Starts a PostgreSQL server of its own, with a copy of the source. */
export async function startPostgres<Server>(
  { scratch, seedFolders }: TestboxPlan,
  { name, store, alias, startServer }: PostgresPlan<Server>,
): Promise<StartedPostgres<Server>> {
  const source = store.from ? await readSourceFacts(name, store.from) : null;
  const { bin, major } = chooseInstall(findInstalls(), source?.major ?? null);
  const run: RunStep = async (what, argv, options) => {
    const env = { ...basicVariables(), ...options.env };
    const timeoutMs = toMs(store.readyWithin);
    const finished = await scratch.run({ cwd: scratch.folder, ...options, argv, env, timeoutMs });
    requireSuccess(what, finished);
    return finished.stdout;
  };

  const tools = { name, bin, url: asAdmin(alias).replace(/\?.*/, ""), folder: scratch.folder, run };
  const [server, dumps] = await Promise.all([
    startServer({ bin, major, run }),
    source ? dumpSource(tools, store, source) : [],
  ]);
  // A migration can bring row security that the source does not have yet.
  const role = store.role ?? (source?.isUserBound || store.migrate ? (source?.user ?? null) : null);
  const differences = source ? await restoreSource(tools, { store, source, dumps, role }) : [];

  const finish = async (): Promise<void> => {
    const { seed } = store;
    if (seed)
      await runSeed(tools, seedFolders.map((folder) => resolve(folder, seed)).find(existsSync) ?? seed);
    const difference = await bindServices(tools, store, role);
    if (difference) differences.push(difference);
  };

  const copied =
    source &&
    `a copy of the ${store.copy === "all" ? "data" : "schema"} of its source (PostgreSQL ${source.major})`;
  const contents = [copied, store.migrate && `\`${store.migrate}\``, store.seed]
    .filter(Boolean)
    .join(" and ");
  const forRole = store.role || source?.isUserBound ? `, for the role ${role}` : "";
  const how = `PostgreSQL ${major}, ${contents ? `with ${contents}` : "empty"}${forRole}`;
  return { server, how, differences, finish };
}

async function runSeed(tools: PostgresTools, seed: string): Promise<void> {
  const what = `The seed of ${tools.name}`;
  const { argument, env } = connectionOf(tools.url);
  const roles = rolesOfSeedSql(readFileSync(seed, "utf8"));
  if (roles) await runSql(tools, what, roles);
  const argv = [join(tools.bin, "psql"), argument, ...PSQL_OPTIONS, "--output=/dev/null", `--file=${seed}`];
  await tools.run(what, argv, { env, cwd: join(seed, "..") });
}
