import {
  constants,
  copyFileSync,
  existsSync,
  lstatSync,
  mkdirSync,
  readdirSync,
  readlinkSync,
  realpathSync,
  rmSync,
  symlinkSync,
} from "node:fs";
import { basename, dirname, join, relative, resolve } from "node:path";
import { askGit, git } from "../../local/git.ts";
import type { Manifest } from "../manifest/manifest.ts";

// A testbox runs in a copy, so that no build and no service can change the user's files.

/** Outside git, these are taken to be installed or generated. */
const NOT_SOURCE = [".git", "node_modules"];

export interface Checkout {
  /** The top of the repository or, outside git, the manifest's folder. */
  root: string;
  /** The manifest's path from `root`. */
  manifest: string;
  isGit: boolean;
}

export async function findCheckout(manifestFile: string): Promise<Checkout> {
  const folder = realpathSync(dirname(resolve(manifestFile)));
  const [top, ignored] = await Promise.all([
    askGit(folder, ["rev-parse", "--show-toplevel"]),
    askGit(folder, ["check-ignore", "."]),
  ]);
  const isGit = top !== null && (ignored === null || top === folder);
  const root = isGit ? top : folder;
  return { root, manifest: relative(root, join(folder, basename(manifestFile))), isGit };
}

/** What git tracks, and what it would. A submodule is listed as one entry. */
async function listFiles(root: string, isGit: boolean): Promise<string[]> {
  const entries = isGit
    ? (await git(root, ["ls-files", "-z", "--cached", "--others", "--exclude-standard"]))
        .split("\0")
        .filter(Boolean)
    : readdirSync(root).filter((name) => !NOT_SOURCE.includes(name));
  const files: string[] = [];
  for (const entry of entries) {
    const found = lstatSync(join(root, entry), { throwIfNoEntry: false });
    if (found?.isFile() || found?.isSymbolicLink()) files.push(entry);
    if (!found?.isDirectory()) continue;
    const inner = await listFiles(join(root, entry), isGit && existsSync(join(root, entry, ".git")));
    for (const file of inner) files.push(join(entry, file));
  }
  return files;
}

/** Returns a function that brings the copy up to date with the checkout, and gives the paths that had changed. */
export function followCheckout({ root, isGit }: Checkout, copy: string): () => Promise<string[]> {
  let copied = new Map<string, string>();
  return async () => {
    const stamps = new Map((await listFiles(root, isGit)).map((file) => [file, stampOf(join(root, file))]));
    const removed = [...copied.keys()].filter((file) => !stamps.has(file));
    const changed = [...stamps.keys()].filter((file) => stamps.get(file) !== copied.get(file));
    const isFirst = copied.size === 0;
    for (const file of isFirst ? [] : [...removed, ...changed])
      rmSync(join(copy, file), { force: true, recursive: true });
    for (const folder of new Set(changed.map(dirname))) mkdirSync(join(copy, folder), { recursive: true });
    for (const file of changed) copyEntry(join(root, file), join(copy, file));
    copied = stamps;
    return [...removed, ...changed];
  };
}

function stampOf(path: string): string {
  const { size, mtimeMs, ctimeMs } = lstatSync(path);
  return `${size} ${mtimeMs} ${ctimeMs}`;
}

function copyEntry(from: string, to: string): void {
  if (lstatSync(from).isSymbolicLink()) symlinkSync(readlinkSync(from), to);
  else copyFileSync(from, to, constants.COPYFILE_FICLONE);
}

/** Writes a commit's files through an index of its own, which leaves the repository as it is. */
export async function copyCommit({ root }: Checkout, commit: string, copy: string): Promise<void> {
  const env = { GIT_INDEX_FILE: `${copy}.index` };
  await git(root, ["read-tree", commit], { env });
  await git(root, ["checkout-index", "--all", `--prefix=${copy}/`], { env });
}

/**
 * Where no service has a build, lets Node find the packages that are installed in the checkout. The link is
 * above the copy, where Node looks too, and where an `npm ci` in the copy cannot empty it.
 */
export function lendInstalledPackages(
  { services }: Manifest,
  { root, manifest }: Checkout,
  copy: string,
): void {
  if (Object.values(services).some(({ build }) => build)) return;
  for (let folder = dirname(join(root, manifest)); folder !== dirname(folder); folder = dirname(folder)) {
    if (!existsSync(join(folder, "node_modules"))) continue;
    symlinkSync(join(folder, "node_modules"), join(dirname(copy), "node_modules"));
    return;
  }
}
