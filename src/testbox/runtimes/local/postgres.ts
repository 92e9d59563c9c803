import { rmSync } from "node:fs";
import { join } from "node:path";
import { toMs } from "../../../core/time/duration.ts";
import { basicVariables } from "../../../local/environment.ts";
import type { Program } from "../../../local/program.ts";
import type { Scratch } from "../../../local/scratch.ts";
import type { PostgresStore } from "../../manifest/manifest.ts";
import { requireSuccess } from "../../running/start-failure.ts";
import { LOOPBACK } from "./ports.ts";
import { makeDataFolder, POSTGRES_USER, type RunStep } from "./postgres-data.ts";
import { chooseInstall, findInstalls } from "./postgres-install.ts";
import { connectionOf, dumpOptions, readSourceFacts } from "./postgres-source.ts";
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
  return `postgres://${POSTGRES_USER}:${password}@${LOOPBACK}:${port}/postgres`;
}

/** Starts a PostgreSQL server of its own, with a copy of the source and then the seed. */
export async function startPostgres(
  scratch: Scratch,
  plan: PostgresPlan,
): Promise<{ program: Program; how: string }> {
  const { name, store, port, seed } = plan;
  const source = store.from ? await readSourceFacts(name, store.from) : null;
  const { bin, major } = chooseInstall(findInstalls(), source?.major ?? null);
  const run: RunStep = async (what, argv, options) => {
    const env = { ...basicVariables(), ...options.env };
    const timeoutMs = toMs(store.readyWithin);
    requireSuccess(what, await scratch.run({ cwd: scratch.folder, ...options, argv, env, timeoutMs }));
  };

  const dump = join(scratch.folder, `${name}.dump`);
  const dumpSource = async (): Promise<void> => {
    if (!store.from) return;
    const { argument, env } = connectionOf(store.from);
    const argv = [join(bin, "pg_dump"), argument, `--file=${dump}`, ...dumpOptions(store.copy)];
    await run(`pg_dump of the source of ${name}`, argv, { env });
  };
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
  const [program] = await Promise.all([startServer(), dumpSource()]);

  const { argument, env } = connectionOf(postgresUrl(plan));
  const psql = [
    join(bin, "psql"),
    argument,
    "--no-psqlrc",
    "--quiet",
    "--set=ON_ERROR_STOP=1",
    "--output=/dev/null",
  ];
  if (source) {
    const input = source.roles.map((role) => `create role ${role};\n`).join("");
    await run(`Copying the source into ${name}`, [...psql, "--file=-", `--file=${dump}`], { env, input });
    rmSync(dump);
  }
  if (seed) await run(`The seed of ${name}`, [...psql, `--file=${seed}`], { env, cwd: join(seed, "..") });

  const copied =
    source &&
    `a copy of the ${store.copy === "all" ? "data" : "schema"} of its source (PostgreSQL ${source.major})`;
  const contents = [copied, store.seed].filter(Boolean).join(" and ");
  return { program, how: `PostgreSQL ${major}, ${contents ? `with ${contents}` : "empty"}` };
}
