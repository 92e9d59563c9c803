import { existsSync, rmSync } from "node:fs";
import { resolve } from "node:path";
import { shortCommit } from "../../../core/text/short-commit.ts";
import { MINUTE, toMs } from "../../../core/time/duration.ts";
import { inShell, type Program, type ProgramOptions } from "../../../local/program.ts";
import type { EnvFields, Service } from "../../manifest/fields.ts";
import { everyAlias, firstUserOf, type PostgresStore, sourcesOf } from "../../manifest/manifest.ts";
import { asAdmin } from "../../running/postgres-roles.ts";
import { requireSuccess } from "../../running/start-failure.ts";
import { startOrder } from "../../running/start-order.ts";
import { environmentOf } from "./aliases.ts";
import type { LocalTestbox } from "./local-testbox.ts";
import { startPostgres } from "./postgres.ts";
import { awaitReady } from "./readiness.ts";
import { traced, traceFile } from "./trace.ts";

const BUILD_TIMEOUT_MS = 20 * MINUTE;

/** `copied` is when the checkout's files are in the testbox. PostgreSQL does not wait for them. */
export async function startStores(testbox: LocalTestbox, copied?: Promise<unknown>): Promise<void> {
  const { scratch, manifest, ports, password, seedFolders } = testbox;
  const starting = Object.entries(manifest.stores).map(([name, store]) =>
    addPart(testbox, name, async () => {
      if (store.engine === "command") {
        await copied;
        return { program: await startCommand(testbox, name, { ...store, env: {} }, null), how: store.run };
      }
      const { seed: file } = store;
      const seed = file
        ? (seedFolders.map((folder) => resolve(folder, file)).find(existsSync) ?? file)
        : null;
      const started = await startPostgres(scratch, {
        name,
        store,
        port: Number(ports[name]),
        password,
        seed,
      });
      if (store.migrate) testbox.afterMigration.set(name, started.finish);
      else await started.finish();
      return started;
    }),
  );
  await Promise.all(starting);
}

export async function startServices(testbox: LocalTestbox): Promise<void> {
  const { scratch, manifest, isTraced } = testbox;
  const { services } = manifest;
  // A traced program cannot use sudo or a debugger, so a build is traced only if it has a source to stay away from.
  const tracesBuilds = isTraced && sourcesOf(manifest).length > 0;
  // One after another, since they share a folder.
  for (const [name, { build, env }] of Object.entries(services)) {
    if (!build) continue;
    const trace = tracesBuilds ? traceFile(scratch, name, "build") : null;
    const options = {
      ...shellOptions(testbox, { name, command: build, env, trace }),
      timeoutMs: BUILD_TIMEOUT_MS,
    };
    requireSuccess(`The build of ${name}`, await scratch.run(options));
  }
  for (const [name, store] of Object.entries(manifest.stores))
    if (store.engine === "postgres" && store.migrate) await migrate(testbox, name, store, tracesBuilds);

  const startService = (name: string): Promise<void> =>
    addPart(testbox, name, async () => {
      const service = services[name] as Service;
      const program = await startCommand(
        testbox,
        name,
        service,
        isTraced ? traceFile(scratch, name, "run") : null,
      );
      const commit = testbox.refs.get(name)?.commit;
      const from = commit ? `, from ${service.ref} at ${shortCommit(commit)}` : "";
      return { program, how: (service.build ? `${service.build}, then ${service.run}` : service.run) + from };
    });
  for (const group of startOrder(services)) {
    // All are waited for, so that none is still starting when the next try begins.
    const results = await Promise.allSettled(group.map(startService));
    for (const result of results) if (result.status === "rejected") throw result.reason;
  }
}

/** It runs as a part of the build of the first service that uses the store: in its folder, and with its settings. */
async function migrate(
  testbox: LocalTestbox,
  store: string,
  { migrate: command = "", readyWithin }: PostgresStore,
  isTraced: boolean,
): Promise<void> {
  const { scratch, manifest, aliases, afterMigration } = testbox;
  const { services } = manifest;
  const name = firstUserOf(store, services) ?? Object.keys(services)[0] ?? store;
  const env = { ...everyAlias(services, Object.keys(aliases)), ...services[name]?.env };
  const asAdministrator = { ...testbox, aliases: { ...aliases, [store]: asAdmin(String(aliases[store])) } };
  const trace = isTraced ? traceFile(scratch, name, "build") : null;
  const options = {
    ...shellOptions(asAdministrator, { name, command, env, trace }),
    timeoutMs: toMs(readyWithin),
  };
  requireSuccess(`The migration of ${store}`, await scratch.run(options));
  await afterMigration.get(store)?.();
  afterMigration.delete(store);
}

export async function stopServices({ manifest, parts }: LocalTestbox): Promise<void> {
  await Promise.all(Object.keys(manifest.services).map((name) => parts.get(name)?.program.stop()));
}

/** Before the services start again, so that the audit is of the code as it is now. */
export function forgetConnections({ scratch, manifest }: LocalTestbox): void {
  for (const name of Object.keys(manifest.services)) {
    for (const step of ["build", "run"] as const) rmSync(traceFile(scratch, name, step), { force: true });
  }
}

async function addPart(
  { parts }: LocalTestbox,
  name: string,
  start: () => Promise<{ program: Program; how: string; differences?: string[] }>,
): Promise<void> {
  const startedAt = performance.now();
  const { program, how, differences } = await start();
  const ms = performance.now() - startedAt;
  const { output: log, ending } = program;
  parts.set(name, {
    name,
    program,
    how,
    differences,
    ms,
    log,
    ending,
    startupLog: log.since(0),
    hasBeenChecked: false,
  });
}

async function startCommand(
  testbox: LocalTestbox,
  name: string,
  service: Omit<Service, "build">,
  trace: string | null,
): Promise<Program> {
  const { scratch, ports } = testbox;
  const { run: command, env, ready, readyWithin } = service;
  const program = scratch.start(shellOptions(testbox, { name, command, env, trace }));
  await awaitReady({ name, program, port: Number(ports[name]), ready, readyWithin }, scratch.signal);
  return program;
}

function shellOptions(
  { folder, refs, manifest, aliases, ports }: LocalTestbox,
  { name, command, env, trace }: { name: string; command: string; env: EnvFields; trace: string | null },
): ProgramOptions {
  return {
    argv: trace ? traced(inShell(command), trace) : inShell(command),
    cwd: refs.get(name)?.folder ?? folder,
    // Python holds back what it prints to a pipe, and a log check would wait for it in vain.
    env: {
      PYTHONUNBUFFERED: "1",
      ...environmentOf(command, env, manifest, aliases),
      PORT: String(ports[name]),
    },
  };
}
