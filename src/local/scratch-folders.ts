import { spawn } from "node:child_process";
import { once } from "node:events";
import { chmodSync, existsSync, lstatSync, mkdirSync, readdirSync, readFileSync, statSync } from "node:fs";
import { rm } from "node:fs/promises";
import { connect } from "node:net";
import { tmpdir } from "node:os";
import { basename, join } from "node:path";
import { Refusal } from "../core/refusal.ts";
import { MINUTE } from "../core/time/duration.ts";
import { endProcesses } from "./end-processes.ts";

// Where scratch folders are, and how one is removed when its owner could not do it.

/** Others may pass through but not list, since PostgreSQL runs as another user when we are root. */
export const PASS_THROUGH = 0o711;

/** A socket's path is cut off at about 104 bytes, and ours add up to 45 to the temporary folder's. */
const MAX_TMPDIR_BYTES = 58;

/** Its owner listens here for as long as it lives. */
export const ownerSocket = (root: string): string => join(root, "own", "owner");
/** The process groups that are running. */
export const groupsFile = (root: string): string => join(root, "own", "groups");

/** The folder that holds all of this user's. */
export function scratchHome(): string {
  const uid = process.getuid?.();
  if (uid === undefined)
    throw new Refusal("invalid", "This command needs Linux or macOS. On Windows, use WSL.");
  const parent = Buffer.byteLength(tmpdir()) > MAX_TMPDIR_BYTES ? "/tmp" : tmpdir();
  const home = join(parent, `scoregate-${uid}`);
  mkdirSync(home, { recursive: true });
  const found = lstatSync(home);
  if (found.uid !== uid || !found.isDirectory())
    throw new Refusal(
      "invalid",
      `${home} is not a folder of yours. Remove it, or set TMPDIR to another place.`,
    );
  chmodSync(home, PASS_THROUGH);
  return home;
}

export function scratchRoots(): string[] {
  const home = scratchHome();
  return readdirSync(home).map((id) => join(home, id));
}

export async function removeScratch(root: string, groups: number[]): Promise<void> {
  await endProcesses({ groups, mark: `${basename(root)}-` });
  const remove = (): Promise<void> => rm(root, { recursive: true, force: true, maxRetries: 3 });
  await remove().catch(async () => {
    // Some tools make their folders read-only, as Go does with its modules.
    await once(spawn("chmod", ["-R", "u+rwX", root], { stdio: "ignore" }), "exit");
    await remove();
  });
}

export function readGroups(root: string): number[] {
  if (!existsSync(groupsFile(root))) return [];
  return readFileSync(groupsFile(root), "utf8").split(" ").filter(Boolean).map(Number);
}

/** Removes what was left when an owner and its watchdog both died, as they do in a power cut. */
export async function removeAbandoned(): Promise<void> {
  for (const root of scratchRoots()) {
    // A new one has no socket yet.
    const madeAt = statSync(root, { throwIfNoEntry: false })?.mtimeMs ?? Infinity;
    if (madeAt > Date.now() - MINUTE || (await hasOwner(root))) continue;
    // The ids of its groups may be other programs' by now, so only marked processes are ended.
    await removeScratch(root, []);
  }
}

async function hasOwner(root: string): Promise<boolean> {
  const socket = connect(ownerSocket(root));
  try {
    await once(socket, "connect");
    return true;
  } catch (error) {
    return !["ECONNREFUSED", "ENOENT"].includes(String((error as NodeJS.ErrnoException).code));
  } finally {
    socket.destroy();
  }
}
