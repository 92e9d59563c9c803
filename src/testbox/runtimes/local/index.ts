import { randomBytes } from "node:crypto";
import { type Finished, inShell } from "../../../local/program.ts";
import { everyAlias, type Manifest } from "../../manifest/manifest.ts";
import type { ExecOptions, Runtime, TestboxPlan } from "../runtime.ts";
import { aliasesOf, environmentOf } from "./aliases.ts";
import { createAuditor } from "./auditor.ts";
import { copyInstalledPackages } from "./installed-packages.ts";
import type { LocalTestbox } from "./local-testbox.ts";
import { reservePort } from "./ports.ts";
import { forgetConnections, startServices, startStores, stopServices } from "./start-parts.ts";
import { whyUntraceable } from "./trace.ts";

/** Runs each store and service as a process on this machine, on a loopback port of its own. */
export async function openLocalRuntime(plan: TestboxPlan): Promise<Runtime> {
  const { scratch, folder } = plan;
  const whyUntraced = plan.isAudited ? await whyUntraceable(scratch) : "no audit was asked for";
  const password = randomBytes(16).toString("hex");
  const ports: Record<string, number> = {};
  for (const name of Object.keys({ ...plan.manifest.stores, ...plan.manifest.services }))
    ports[name] = await reservePort(scratch.signal);
  const aliases = aliasesOf(plan.manifest, ports, password);
  const isTraced = whyUntraced === null;
  const testbox: LocalTestbox = {
    ...plan,
    ports,
    aliases,
    password,
    isTraced,
    afterMigration: new Map(),
    parts: new Map(),
  };

  return {
    aliases,
    parts: testbox.parts,
    startStores: (copied) => startStores(testbox, copied),
    async startServices(manifest: Manifest): Promise<void> {
      const edited = { ...testbox, manifest };
      forgetConnections(edited);
      await copyInstalledPackages(edited);
      await startServices(edited);
    },
    exec(command: string, manifest: Manifest, options: ExecOptions): Promise<Finished> {
      const fields = { ...everyAlias(manifest.services, Object.keys(aliases)), ...options.env };
      const env = environmentOf(command, fields, manifest, aliases);
      return scratch.run({ ...options, argv: inShell(command), cwd: folder, env });
    },
    audit: createAuditor(testbox, whyUntraced),
    stopServices: () => stopServices(testbox),
  };
}
