import { execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import { chmodSync, cpSync, mkdtempSync, readFileSync, rmSync, symlinkSync, writeFileSync } from "node:fs";
import { join, resolve } from "node:path";
import { median } from "simple-statistics";
import { basicVariables } from "../src/local/environment.ts";
import { chooseInstall, findInstalls } from "../src/testbox/postgres/install.ts";
import { freePort } from "../test/support/port.ts";
import { startPostgres } from "../test/support/postgres.ts";
import { gitIn } from "../test/support/repository.ts";
import { scratch } from "./process.ts";
import { report } from "./report.ts";

const ROUNDS = 9;
const cache = join(scratch, "cache");

/** The same programs with the same options, one after another, as a person would script them. */
const SCRIPT = `
as_owner() { if [ "$(id -u)" = 0 ]; then setpriv --reuid=nobody --regid=nogroup --clear-groups "$@"; else "$@"; fi; }
echo secret > "$DATA/password"
(cd "$DATA" && as_owner initdb -D data -U testbox --auth=scram-sha-256 --pwfile=password -E UTF8 --no-sync >/dev/null)
(cd "$DATA" && as_owner postgres -D data -p "$DB_PORT" -c listen_addresses=127.0.0.1 -c unix_socket_directories= \\
  -c fsync=off -c synchronous_commit=off -c full_page_writes=off 2>/dev/null) &
until pg_isready -q -h 127.0.0.1 -p "$DB_PORT" -U testbox; do sleep 0.01; done
export DATABASE_URL="postgres://testbox:secret@127.0.0.1:$DB_PORT/postgres"
if [ -n "$SOURCE" ]; then pg_dump --schema-only --no-owner "$SOURCE" | psql -Xq -o /dev/null "$DATABASE_URL"; fi
psql -Xq -f proof/seed.sql "$DATABASE_URL" 2>/dev/null
node server.js >/dev/null &
until curl -sf -o /dev/null "http://127.0.0.1:$PORT/ready"; do sleep 0.01; done
echo ready
wait
`;

/** The full example in a repository, with its packages installed so that neither side has a build. */
function exampleCopy(source) {
  const folder = mkdtempSync(join(scratch, "example-"));
  cpSync("examples/support", folder, { recursive: true });
  symlinkSync(resolve("node_modules"), join(folder, "node_modules"));
  const manifest = readFileSync(join(folder, "testbox.full.yaml"), "utf8")
    .replace(/ +build: .*\n/, "")
    .replace("engine: postgres,", source ? `engine: postgres, from: "${source}",` : "$&");
  writeFileSync(join(folder, "testbox.yaml"), manifest);
  for (const args of [["init"], ["add", "--all", "--", ":!node_modules"], ["commit", "-m", "The example"]])
    gitIn(folder, args);
  writeFileSync(join(folder, ".git/info/exclude"), "node_modules");
  return folder;
}

async function timeScript(cwd, source) {
  const data = mkdtempSync(join(scratch, "data-"));
  chmodSync(data, 0o777);
  const PATH = `${chooseInstall(findInstalls(), null).bin}:${process.env.PATH}`;
  const env = {
    ...basicVariables(),
    PATH,
    LC_ALL: "C.UTF-8",
    DATA: data,
    SOURCE: source,
    PORT: await freePort(),
    DB_PORT: await freePort(),
  };
  const start = performance.now();
  const shell = spawn("sh", ["-ec", SCRIPT], {
    cwd,
    env,
    detached: true,
    stdio: ["ignore", "pipe", "inherit"],
  });
  await once(shell.stdout, "data");
  const ms = performance.now() - start;
  process.kill(-shell.pid, "SIGTERM");
  await once(shell, "close");
  return ms;
}

function timeCommand(cwd, ...args) {
  // No check that is timed calls the base.
  const env = { ...process.env, SEARCH_URL: "http://127.0.0.1:1", XDG_CACHE_HOME: cache };
  const start = performance.now();
  const output = execFileSync(process.execPath, [resolve("dist/cli/main.js"), "testbox", ...args, "--json"], {
    cwd,
    env,
  });
  return { wall: performance.now() - start, ...JSON.parse(output) };
}

export async function testbox() {
  chmodSync(scratch, 0o755);
  const shared = await startPostgres();
  execFileSync("psql", ["-Xq", "-f", "examples/support/proof/seed.sql", shared.url]);
  for (const [label, source] of [
    ["a seed", ""],
    ["a copied schema and a seed", shared.url],
  ]) {
    const folder = exampleCopy(source);
    const [scripted, firstUps, ups, overheads] = [[], [], [], []];
    for (let round = 0; round < ROUNDS; round++) {
      scripted.push(await timeScript(folder, source));
      rmSync(cache, { recursive: true, force: true });
      firstUps.push(timeCommand(folder, "up").wall);
      timeCommand(folder, "down");
      ups.push(timeCommand(folder, "up").wall);
      timeCommand(folder, "check", "2");
      const second = timeCommand(folder, "check", "2");
      overheads.push(second.wall - second.checks[0].ms);
      timeCommand(folder, "down");
    }
    const [first, own, bare] = [firstUps, ups, scripted].map((times) => Math.round(median(times)));
    report(`testbox up with ${label}, ${own} ms, against a shell script, ${bare} ms`, own / bare, {
      atMost: 1.5,
    });
    console.log(
      `       ${(first / bare).toFixed(2)}×  the first on a machine, which runs initdb, ${first} ms`,
    );
    report("a second check, beyond its own work", median(overheads), { atMost: 1000, unit: " ms" });
  }
  shared.remove();
}
