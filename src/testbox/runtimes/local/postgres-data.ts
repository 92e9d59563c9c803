import { createHash, randomUUID } from "node:crypto";
import { chownSync, existsSync, mkdirSync, statSync, writeFileSync } from "node:fs";
import { mkdir, readFile, rename, writeFile } from "node:fs/promises";
import { dirname, join } from "node:path";
import { cacheFolder } from "../../../local/cache-folder.ts";
import type { ProgramOptions } from "../../../local/program.ts";
import { ADMIN_ROLE, SERVICE_ROLE } from "../../running/postgres-roles.ts";
import { LOOPBACK } from "./ports.ts";
import { unprivilegedUser } from "./postgres-install.ts";

/** Runs a program to its end and returns its output, or throws a failure that begins with `what`. */
export type RunStep = (what: string, argv: string[], options: Partial<ProgramOptions>) => Promise<string>;

/** The folder in which a server runs, and as whom. */
export type PostgresHome = Pick<ProgramOptions, "cwd" | "env" | "user">;

/** Makes an empty data folder, `data`, that only the password opens. */
export async function makeDataFolder(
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
  const input = [
    "set password_encryption = 'scram-sha-256'",
    `alter role ${ADMIN_ROLE} password '${password}'`,
    `create role ${SERVICE_ROLE} superuser login password '${password}'\n`,
  ].join("; ");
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
