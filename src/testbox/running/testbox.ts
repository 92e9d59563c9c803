import { randomBytes } from "node:crypto";
import type { Program } from "../../local/program.ts";
import type { Scratch } from "../../local/scratch.ts";
import type { Manifest } from "../manifest/manifest.ts";
import { withTestboxId } from "../manifest/variables.ts";
import { type Aliases, aliasesOf } from "./aliases.ts";
import { reservePort } from "./ports.ts";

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
  /** Checks have run since, so its log holds lines of an earlier run. */
  hasBeenChecked: boolean;
}

export interface TestboxPlan {
  manifest: Manifest;
  /** The manifest's folder in the copy, where every command runs. */
  folder: string;
  /** Where a seed is looked for, in order. */
  seedFolders: string[];
  /** Whether its connections are written down. */
  isTraced: boolean;
}

/** One commit's services and stores. */
export interface Testbox extends TestboxPlan {
  scratch: Scratch;
  ports: Record<string, number>;
  aliases: Aliases;
  /** The password of its PostgreSQL stores. */
  password: string;
  parts: Map<string, Part>;
}

/** Reserves the addresses, and starts nothing yet. */
export async function prepareTestbox(scratch: Scratch, plan: TestboxPlan): Promise<Testbox> {
  const manifest = withTestboxId(plan.manifest, scratch.id);
  const password = randomBytes(16).toString("hex");
  const ports: Record<string, number> = {};
  for (const name of Object.keys({ ...manifest.stores, ...manifest.services }))
    ports[name] = await reservePort(scratch.signal);
  const aliases = aliasesOf(manifest, ports, password);
  return { ...plan, manifest, scratch, ports, aliases, password, parts: new Map() };
}
