import { createHash, randomUUID } from "node:crypto";
import { chownSync, existsSync, mkdirSync, statSync, writeFileSync } from "node:fs";
import { mkdir, readFile, rename, writeFile } from "node:fs/promises";
import { dirname, join } from "node:path";
import { cacheFolder } from "../../../local/cache-folder.ts";
import type { Program, ProgramOptions } from "../../../local/program.ts";
import type { RunStep } from "../../postgres/copy.ts";
import { unprivilegedUser } from "../../postgres/install.ts";
import { READY_LINE, type ServerTools, THROWAWAY_SETTINGS } from "../../postgres/private-database.ts";
import { ADMIN_ROLE, setPasswordsSql } from "../../postgres/roles.ts";
import { LOOPBACK } from "../../running/aliases.ts";
import type { LocalTestbox } from "./local-testbox.ts";
import { awaitReady } from "./readiness.ts";

/** The folder in which a server runs, and as whom. */
type PostgresHome = Pick<ProgramOptions, "cwd" | "env" | "user">;

/** Starts an empty server on the store's port. */
export async function startPostgresServer(
  { scratch, ports, password }: LocalTestbox,
  { name, readyWithin }: { name: string; readyWithin: string },
  { bin, run }: ServerTools,
): Promise<Program> {
  const port = Number(ports[name]);
  const home = await makeDataFolder(join(scratch.root, `postgres-${name}`), bin, password, run);
  const argv = [
    join(bin, "postgres"),
    "-D",
    "data",
    "-p",
    String(port),
    "-h",
    LOOPBACK,
    ...THROWAWAY_SETTINGS,
  ];
  const program = scratch.start({ ...home, argv, stopSignal: "SIGQUIT" });
  await awaitReady({ name, program, port, ready: { log: READY_LINE }, readyWithin }, scratch.signal);
  return program;
}

/** Makes an empty data folder, `data`, that only the password opens. */
async function makeDataFolder(
  cwd: string,
  bin: string,
  password: string,
  run: RunStep,
): Promise<PostgresHome> {
  const user = unprivilegedUser();
  mkdirSync(cwd, { mode: 0o700 });
  if (user) chownSync(cwd, user.uid, user.gid);
  // Readiness is read from the log, which has to be in English.
  const locale = process.platform === "darwin" ? "en_US.UTF-8" : "C.UTF-8";
  const home = { cwd, user, env: { PATH: process.env.PATH ?? "", LC_ALL: locale, TZ: "UTC" } };

  // initdb takes longer than all the rest, and gives the same files every time.
  const key = JSON.stringify([bin, statSync(join(bin, "postgres")).mtimeMs, user, ADMIN_ROLE]);
  const cached = join(cacheFolder("postgres"), `${createHash("sha256").update(key).digest("hex")}.tar`);
  if (existsSync(cached)) await run("Unpacking a cached initdb", ["tar", "-xf", cached], { cwd });
  else {
    const options = [
      "--pgdata=data",
      `--username=${ADMIN_ROLE}`,
      "--auth=reject",
      "--encoding=UTF8",
      "--no-sync",
    ];
    await run("initdb", [join(bin, "initdb"), ...options], home);
    await run("Packing what initdb made", ["tar", "-cf", "data.tar", "data"], { cwd });
    // A cache that cannot be written only costs time, and nothing waits for it.
    addToCache(join(cwd, "data.tar"), cached).catch(() => {});
  }

  writeFileSync(join(cwd, "data", "pg_hba.conf"), `host all all ${LOOPBACK}/32 scram-sha-256\n`);
  const input = `${setPasswordsSql(password)}\n`;
  const alone = [join(bin, "postgres"), "--single", "-F", "-D", "data", "postgres"];
  await run("Setting PostgreSQL's password", alone, { ...home, input });
  return home;
}

/** It gets its name only once it is whole and on disk. */
async function addToCache(archive: string, cached: string): Promise<void> {
  const bytes = await readFile(archive);
  const temporary = join(dirname(cached), randomUUID());
  await mkdir(dirname(cached), { recursive: true });
  await writeFile(temporary, bytes, { flush: true });
  await rename(temporary, cached);
}
