import { readFileSync } from "node:fs";
import { join } from "node:path";
import { toMs } from "../../../core/time/duration.ts";
import { basicVariables } from "../../../local/environment.ts";
import type { Program } from "../../../local/program.ts";
import type { Scratch } from "../../../local/scratch.ts";
import type { PostgresStore } from "../../manifest/manifest.ts";
import { asAdmin, SERVICE_ROLE } from "../../running/postgres-roles.ts";
import { requireSuccess } from "../../running/start-failure.ts";
import { LOOPBACK } from "./ports.ts";
import { bindServices, dumpSource, PSQL_OPTIONS, restoreSource, runSql } from "./postgres-copy.ts";
import { makeDataFolder, type RunStep } from "./postgres-data.ts";
import { chooseInstall, findInstalls } from "./postgres-install.ts";
import { connectionOf, readSourceFacts } from "./postgres-source.ts";
import { rolesOfSeedSql } from "./postgres-statements.ts";
import { awaitReady } from "./readiness.ts";

/** The data is thrown away, so nothing is synced. With mmap, a killed server leaves no shared memory behind. */
const SETTINGS = [
  `listen_addresses=${LOOPBACK}`,
  "unix_socket_directories=",
  "fsync=off",
  "synchronous_commit=off",
  "full_page_writes=off",
  "dynamic_shared_memory_type=mmap",
];

export interface PostgresPlan {
  name: string;
  store: PostgresStore;
  port: number;
  password: string;
  /** The full path of its seed. */
  seed: string | null;
}

export function postgresUrl({ port, password }: Pick<PostgresPlan, "port" | "password">): string {
  return `postgresql://${SERVICE_ROLE}:${password}@${LOOPBACK}:${port}/postgres`;
}

export interface StartedPostgres {
  program: Program;
  how: string;
  /** The ways in which it behaves unlike its source. `finish` can add one. */
  differences: string[];
  /** Runs the seed, and binds the services by row security. It is for after the migration. */
  finish(): Promise<void>;
}

/** Starts a PostgreSQL server of its own, with a copy of the source. */
export async function startPostgres(scratch: Scratch, plan: PostgresPlan): Promise<StartedPostgres> {
  const { name, store, port, seed } = plan;
  const source = store.from ? await readSourceFacts(name, store.from) : null;
  const { bin, major } = chooseInstall(findInstalls(), source?.major ?? null);
  const run: RunStep = async (what, argv, options) => {
    const env = { ...basicVariables(), ...options.env };
    const timeoutMs = toMs(store.readyWithin);
    const finished = await scratch.run({ cwd: scratch.folder, ...options, argv, env, timeoutMs });
    requireSuccess(what, finished);
    return finished.stdout;
  };

  const tools = { name, bin, url: asAdmin(postgresUrl(plan)), folder: scratch.folder, run };
  const startServer = async (): Promise<Program> => {
    const home = await makeDataFolder(join(scratch.root, `postgres-${name}`), bin, plan.password, run);
    const argv = [
      join(bin, "postgres"),
      "-D",
      "data",
      "-p",
      String(port),
      ...SETTINGS.flatMap((one) => ["-c", one]),
    ];
    const program = scratch.start({ ...home, argv, stopSignal: "SIGQUIT" });
    const ready = { log: "ready to accept connections" };
    await awaitReady({ name, program, port, ready, readyWithin: store.readyWithin }, scratch.signal);
    return program;
  };
  const [program, dumps] = await Promise.all([startServer(), source ? dumpSource(tools, store, source) : []]);
  // A migration can bring row security that the source does not have yet.
  const role = store.role ?? (source?.isUserBound || store.migrate ? (source?.user ?? null) : null);
  const differences = source ? await restoreSource(tools, { store, source, dumps, role }) : [];

  const finish = async (): Promise<void> => {
    if (seed) {
      const what = `The seed of ${name}`;
      const { argument, env } = connectionOf(tools.url);
      const roles = rolesOfSeedSql(readFileSync(seed, "utf8"));
      if (roles) await runSql(tools, what, roles);
      const argv = [join(bin, "psql"), argument, ...PSQL_OPTIONS, "--output=/dev/null", `--file=${seed}`];
      await run(what, argv, { env, cwd: join(seed, "..") });
    }
    const difference = await bindServices(tools, store, role);
    if (difference) differences.push(difference);
  };

  const copied =
    source &&
    `a copy of the ${store.copy === "all" ? "data" : "schema"} of its source (PostgreSQL ${source.major})`;
  const contents = [copied, store.migrate && `\`${store.migrate}\``, store.seed]
    .filter(Boolean)
    .join(" and ");
  const how = `PostgreSQL ${major}, ${contents ? `with ${contents}` : "empty"}${store.role || source?.isUserBound ? `, for the role ${role}` : ""}`;
  return { program, how, differences, finish };
}
