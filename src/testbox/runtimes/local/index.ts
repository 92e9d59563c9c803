import { randomBytes } from "node:crypto";
import { setTimeout as sleep } from "node:timers/promises";
import type { Manifest } from "../../manifest/manifest.ts";
import { aliasesOf, LOOPBACK } from "../../running/aliases.ts";
import { execWithAliases } from "../../running/commands.ts";
import type { Runtime, TestboxPlan } from "../runtime.ts";
import { createAuditor } from "./auditor.ts";
import { copyInstalledPackages } from "./installed-packages.ts";
import type { LocalTestbox } from "./local-testbox.ts";
import { reservePort } from "./ports.ts";
import { forgetConnections, startServices, startStores, stopServices } from "./start-parts.ts";
import { whyUntraceable } from "./trace.ts";

const SETTLE_MS = 200;

/** Runs each store and service as a process on this machine, on a loopback port of its own. */
export async function openLocalRuntime(plan: TestboxPlan): Promise<Runtime> {
  const { scratch } = plan;
  const whyUntraced = plan.isAudited ? await whyUntraceable(scratch) : "no audit was asked for";
  const password = randomBytes(16).toString("hex");
  const ports: Record<string, number> = {};
  for (const name of Object.keys({ ...plan.manifest.stores, ...plan.manifest.services }))
    ports[name] = await reservePort(scratch.signal);
  const aliases = aliasesOf(
    plan.manifest,
    (name) => ({ host: LOOPBACK, port: Number(ports[name]) }),
    password,
  );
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
    secrets: () => [],
    detour: null,
    startStores: (copied) => startStores(testbox, copied),
    async startServices(manifest: Manifest): Promise<void> {
      const edited = { ...testbox, manifest };
      forgetConnections(edited);
      await copyInstalledPackages(edited);
      await startServices(edited);
    },
    exec: (command, manifest, options) => execWithAliases({ ...plan, manifest }, aliases, command, options),
    settle: (signal) => sleep(SETTLE_MS, undefined, { signal }),
    audit: createAuditor(testbox, whyUntraced),
    stopServices: () => stopServices(testbox),
  };
}
