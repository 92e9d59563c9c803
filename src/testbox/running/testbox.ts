import { randomBytes } from "node:crypto";
import { existsSync, rmSync } from "node:fs";
import { join, resolve } from "node:path";
import { MINUTE } from "../../core/time/duration.ts";
import { inShell, type Program } from "../../local/program.ts";
import type { Scratch } from "../../local/scratch.ts";
import { traced } from "../audit/trace.ts";
import type { EnvFields, Service } from "../manifest/fields.ts";
import type { Manifest } from "../manifest/manifest.ts";
import { withTestboxId } from "../manifest/variables.ts";
import { type Aliases, aliasesOf, environmentOf } from "./aliases.ts";
import { reservePort } from "./ports.ts";
import { startPostgres } from "./postgres.ts";
import { awaitReady } from "./readiness.ts";
import { requireSuccess } from "./start-failure.ts";
import { startOrder } from "./start-order.ts";

const BUILD_TIMEOUT_MS = 20 * MINUTE;

/** A store or a service that has been started. */
export interface Part {
  name: string;
  program: Program;
  /** How it was started, for people. */
  how: string;
  /** How long it took to get ready. */
  ms: number;
  /** What it had printed by then. */
  startupLog: string;
  /** The file in which a service's connections are written down, if they are. */
  trace?: string;
}

/** One commit's services and stores. */
export interface Testbox {
  scratch: Scratch;
  /** The manifest's folder in the copy, where every command runs. */
  folder: string;
  manifest: Manifest;
  aliases: Aliases;
  /** The password of its PostgreSQL stores. */
  password: string;
  parts: Map<string, Part>;
  /** Checks have run since the services started, so their logs hold lines of an earlier run. */
  hasBeenUsed: boolean;
  /** Its logs may quote users. */
  hasSeenKeptCases: boolean;
  /** `copied` is when the files are in `folder`. PostgreSQL does not wait for them. */
  startStores(copied?: Promise<unknown>): Promise<void>;
  /** Builds and starts the services, after ending any that run. A manifest that is given replaces the old one. */
  startServices(manifest?: Manifest): Promise<void>;
}

export interface TestboxPlan {
  manifest: Manifest;
  folder: string;
  /** Where a seed is looked for, in order. */
  seedFolders: string[];
  isTraced: boolean;
}

/** Reserves the addresses, and starts nothing yet. */
export async function prepareTestbox(scratch: Scratch, plan: TestboxPlan): Promise<Testbox> {
  const { folder, seedFolders, isTraced } = plan;
  const manifest = withTestboxId(plan.manifest, scratch.id);
  const password = randomBytes(16).toString("hex");
  const ports: Record<string, number> = {};
  for (const name of Object.keys({ ...manifest.stores, ...manifest.services }))
    ports[name] = await reservePort(scratch.signal);
  const parts = new Map<string, Part>();

  const addPart = async (
    name: string,
    start: () => Promise<Pick<Part, "program" | "how" | "trace">>,
  ): Promise<void> => {
    const startedAt = performance.now();
    const started = await start();
    parts.set(name, {
      name,
      ...started,
      ms: performance.now() - startedAt,
      startupLog: started.program.output.since(0),
    });
  };
  const optionsOf = (
    name: string,
    command: string,
    env: EnvFields,
  ): { cwd: string; env: Record<string, string> } => ({
    cwd: folder,
    env: { ...environmentOf(command, env, testbox.manifest, testbox.aliases), PORT: String(ports[name]) },
  });
  const startCommand = async (
    name: string,
    service: Omit<Service, "build">,
    trace?: string,
  ): Promise<Program> => {
    const { run, env, ready, readyWithin } = service;
    const argv = trace ? traced(inShell(run), trace) : inShell(run);
    const program = scratch.start({ argv, ...optionsOf(name, run, env) });
    await awaitReady({ name, program, port: Number(ports[name]), ready, readyWithin }, scratch.signal);
    return program;
  };
  const findSeed = (seed: string): string =>
    seedFolders.map((one) => resolve(one, seed)).find(existsSync) ?? seed;

  const startStores = async (copied?: Promise<unknown>): Promise<void> => {
    const starting = Object.entries(manifest.stores).map(([name, store]) =>
      addPart(name, async () => {
        if (store.engine === "command") {
          await copied;
          return { program: await startCommand(name, { ...store, env: {} }), how: store.run };
        }
        const seed = store.seed ? findSeed(store.seed) : null;
        return startPostgres(scratch, { name, store, port: Number(ports[name]), password, seed });
      }),
    );
    await Promise.all(starting);
  };

  const startService = (name: string, service: Service): Promise<void> =>
    addPart(name, async () => {
      const trace = isTraced ? join(scratch.folder, `${name}.trace`) : undefined;
      if (trace) rmSync(trace, { force: true });
      const how = service.build ? `${service.build}, then ${service.run}` : service.run;
      return { program: await startCommand(name, service, trace), how, trace };
    });

  const startServices = async (replacement?: Manifest): Promise<void> => {
    await Promise.all(Object.keys(testbox.manifest.services).map((name) => parts.get(name)?.program.stop()));
    if (replacement) testbox.manifest = withTestboxId(replacement, scratch.id);
    testbox.hasBeenUsed = false;
    const { services } = testbox.manifest;
    // One after another, since they share a folder.
    for (const [name, { build, env }] of Object.entries(services)) {
      if (!build) continue;
      const options = { argv: inShell(build), ...optionsOf(name, build, env), timeoutMs: BUILD_TIMEOUT_MS };
      requireSuccess(`The build of ${name}`, await scratch.run(options));
    }
    for (const group of startOrder(services)) {
      // All are waited for, so that none is still starting when the next try begins.
      const results = await Promise.allSettled(
        group.map((name) => startService(name, services[name] as Service)),
      );
      for (const result of results) if (result.status === "rejected") throw result.reason;
    }
  };

  const aliases = aliasesOf(manifest, ports, password);
  const testbox: Testbox = {
    scratch,
    folder,
    manifest,
    aliases,
    password,
    parts,
    hasBeenUsed: false,
    hasSeenKeptCases: false,
    startStores,
    startServices,
  };
  return testbox;
}
