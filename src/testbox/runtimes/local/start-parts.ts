import { rmSync } from "node:fs";
import { type Finished, inShell, type Program, type ProgramOptions } from "../../../local/program.ts";
import type { EnvFields } from "../../manifest/fields.ts";
import { type Service, sourcesOf } from "../../manifest/manifest.ts";
import { startPostgres } from "../../postgres/private-database.ts";
import { environmentOf } from "../../running/aliases.ts";
import { BUILD_TIMEOUT_MS, type BuildStep, migrateStores } from "../../running/commands.ts";
import { requireSuccess } from "../../running/start-failure.ts";
import { startInOrder } from "../../running/start-order.ts";
import { describeRef, newPart } from "../part.ts";
import type { LocalTestbox } from "./local-testbox.ts";
import { startPostgresServer } from "./postgres-server.ts";
import { awaitReady } from "./readiness.ts";
import { traced, traceFile } from "./trace.ts";

/** `copied` is when the checkout's files are in the testbox. PostgreSQL does not wait for them. */
export async function startStores(testbox: LocalTestbox, copied?: Promise<unknown>): Promise<void> {
  const starting = Object.entries(testbox.manifest.stores).map(([name, store]) =>
    addPart(testbox, name, async () => {
      if (store.engine !== "postgres") {
        await copied;
        return { program: await startCommand(testbox, name, { ...store, env: {} }, null), how: store.run };
      }
      const started = await startPostgres(testbox, {
        name,
        store,
        alias: String(testbox.aliases[name]),
        startServer: (tools) => startPostgresServer(testbox, { ...store, name }, tools),
      });
      if (store.migrate) testbox.afterMigration.set(name, started.finish);
      else await started.finish();
      return { ...started, program: started.server };
    }),
  );
  await Promise.all(starting);
}

export async function startServices(testbox: LocalTestbox): Promise<void> {
  const { scratch, manifest, aliases, isTraced } = testbox;
  const { services } = manifest;
  // One after another, since they share a folder.
  for (const [service, { build: command, env }] of Object.entries(services)) {
    if (!command) continue;
    const step = { service, command, env, aliases, timeoutMs: BUILD_TIMEOUT_MS };
    requireSuccess(`The build of ${service}`, await runBuildStep(testbox, step));
  }
  await migrateStores(testbox, (step) => runBuildStep(testbox, step));

  await startInOrder(services, (name) =>
    addPart(testbox, name, async () => {
      const service = services[name] as Service;
      const trace = isTraced ? traceFile(scratch, name, "run") : null;
      const program = await startCommand(testbox, name, service, trace);
      const commands = service.build ? `${service.build}, then ${service.run}` : service.run;
      return { program, how: commands + describeRef(testbox, name) };
    }),
  );
}

function runBuildStep(
  testbox: LocalTestbox,
  { service: name, command, env, aliases, timeoutMs }: BuildStep,
): Promise<Finished> {
  const { scratch, manifest, isTraced } = testbox;
  // A traced program cannot use sudo or a debugger, so a build is traced only if it has a source to stay away from.
  const trace = isTraced && sourcesOf(manifest).length > 0 ? traceFile(scratch, name, "build") : null;
  return scratch.run({ ...shellOptions({ ...testbox, aliases }, { name, command, env, trace }), timeoutMs });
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
  const { output: log, ending } = program;
  parts.set(name, { ...newPart({ name, how, differences, log, ending }, startedAt), program });
}

async function startCommand(
  testbox: LocalTestbox,
  name: string,
  service: Pick<Service, "run" | "env" | "ready" | "readyWithin">,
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
