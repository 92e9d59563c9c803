import { execFileSync } from "node:child_process";
import { chownSync, existsSync, mkdtempSync, readdirSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { freePort } from "./port.ts";

const DEBIAN = "/usr/lib/postgresql";

/** Starts a PostgreSQL server of its own on loopback, from the programs on PATH or Debian's. */
export async function startPostgres() {
  const folder = mkdtempSync(join(tmpdir(), "scoregate-postgres-"));
  const bin = existsSync(DEBIAN) ? join(DEBIAN, readdirSync(DEBIAN).sort().at(-1), "bin") : "";
  // PostgreSQL refuses to run as root.
  const idOf = (flag) => Number(execFileSync("id", [flag, "postgres"]));
  const user = process.getuid?.() === 0 ? { uid: idOf("-u"), gid: idOf("-g") } : undefined;
  if (user) chownSync(folder, user.uid, user.gid);
  const run = (program, ...args) =>
    execFileSync(join(bin, program), ["-D", "data", ...args], { cwd: folder, ...user });

  const port = await freePort();
  const options = `-p ${port} -c listen_addresses=127.0.0.1 -c unix_socket_directories= -c max_connections=300`;
  const start = () => run("pg_ctl", "-w", "-l", "log", "-o", options, "start");
  const halt = () => run("pg_ctl", "-w", "-m", "immediate", "stop");
  run("initdb", "--username=scoregate", "--auth=trust", "--encoding=UTF8", "--no-sync");
  start();
  return {
    url: `postgres://scoregate@127.0.0.1:${port}/postgres`,
    start,
    halt,
    remove() {
      if (existsSync(join(folder, "data", "postmaster.pid"))) halt();
      rmSync(folder, { recursive: true, force: true });
    },
  };
}

export async function setup(project) {
  const server = await startPostgres();
  project.provide("postgresUrl", server.url);
  return server.remove;
}
