import { MINUTE, toMs } from "../../core/time/duration.ts";
import { type Finished, inShell } from "../../local/program.ts";
import type { EnvFields } from "../manifest/fields.ts";
import { everyAlias, firstUserOf, type Manifest } from "../manifest/manifest.ts";
import { asAdmin } from "../postgres/roles.ts";
import type { Aliases, ExecOptions, TestboxPlan } from "../runtimes/runtime.ts";
import { environmentOf } from "./aliases.ts";
import { requireSuccess } from "./start-failure.ts";

// The manifest's commands that run on this machine, wherever its services do.

export const BUILD_TIMEOUT_MS = 20 * MINUTE;

/** A command that runs as a part of a service's build, and so in its folder. */
export interface BuildStep {
  service: string;
  command: string;
  env: EnvFields;
  aliases: Aliases;
  timeoutMs: number;
}

export function execWithAliases(
  { scratch, folder, manifest }: TestboxPlan,
  aliases: Aliases,
  command: string,
  options: ExecOptions,
): Promise<Finished> {
  const fields = { ...everyAlias(manifest.services, Object.keys(aliases)), ...options.env };
  const env = environmentOf(command, fields, manifest, aliases);
  return scratch.run({ ...options, argv: inShell(command), cwd: folder, env });
}

export interface Migrating {
  manifest: Manifest;
  aliases: Aliases;
  /** What is left to do in each store that waits for its first migration. */
  afterMigration: Map<string, () => Promise<void>>;
}

/** Each migration has the settings of the first service that uses its store. */
export async function migrateStores(
  { manifest: { stores, services }, aliases, afterMigration }: Migrating,
  run: (step: BuildStep) => Promise<Finished>,
): Promise<void> {
  for (const [name, store] of Object.entries(stores)) {
    if (store.engine !== "postgres" || !store.migrate) continue;
    const service = firstUserOf(name, services) ?? Object.keys(services)[0] ?? name;
    const finished = await run({
      service,
      command: store.migrate,
      env: { ...everyAlias(services, Object.keys(aliases)), ...services[service]?.env },
      aliases: { ...aliases, [name]: asAdmin(String(aliases[name])) },
      timeoutMs: toMs(store.readyWithin),
    });
    requireSuccess(`The migration of ${name}`, finished);
    await afterMigration.get(name)?.();
    afterMigration.delete(name);
  }
}
