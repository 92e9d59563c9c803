import { existsSync } from "node:fs";
import { z } from "zod";
import { parseOrRefuse } from "../../core/parsing/issues.ts";
import { readYamlFile } from "../../local/read-file.ts";
import { type Config, configSchema, port } from "../../server/config.ts";
import { startServer } from "../../server/server.ts";
import { claimDatabase } from "../../store/store.ts";
import { EXIT, type ExitCode } from "../exit.ts";
import { interrupted } from "../signals.ts";

const DEFAULT_CONFIG = "scoregate.yaml";

const flags = z.object({ host: z.string().min(1), port, database: z.string().min(1) }).partial();

export interface ConfigOptions {
  config?: string;
}

/** The config file, with the command's flags laid over it. */
export function loadConfig(options: ConfigOptions): Config {
  const path = options.config ?? (existsSync(DEFAULT_CONFIG) ? DEFAULT_CONFIG : undefined);
  const config = path === undefined ? configSchema.parse({}) : readYamlFile(path, configSchema, process.env);
  return { ...config, ...parseOrRefuse(flags, options) };
}

export async function serve(options: ConfigOptions & { frozen?: boolean }): Promise<ExitCode> {
  const stopAsked = interrupted();
  const config = loadConfig(options);
  const claiming = claimDatabase(config.database);
  const starting = claiming.then(() => startServer(config, { isFrozen: options.frozen }));
  // One that comes during the start is applied after it. A start that fails is reported below.
  process.on("SIGHUP", () =>
    starting.then(
      (server) => server.reload(() => loadConfig(options)),
      () => {},
    ),
  );
  const server = await starting;
  const release = await claiming;
  await stopAsked;
  await server.stop();
  release();
  return EXIT.done;
}
