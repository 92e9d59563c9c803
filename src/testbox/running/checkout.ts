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
import { Refusal } from "../../core/refusal.ts";
import { askGit, findCommit, git } from "../../local/git.ts";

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
export async function listFiles(root: string, isGit: boolean): Promise<string[]> {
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

export interface CheckoutCopy {
  /** Makes the copy's files the checkout's again, and returns those that had changed on either side. */
  update(): Promise<string[]>;
  /** Takes the copy's files as they are now, after a build that may have changed some, to be up to date. */
  accept(): void;
}

export function followCheckout({ root, isGit }: Checkout, copy: string): CheckoutCopy {
  const stampsIn = (folder: string, files: string[]): Map<string, string> =>
    new Map(files.map((file) => [file, stampOf(join(folder, file))]));
  let originals = new Map<string, string>();
  let copies = new Map<string, string>();
  const accept = (): void => {
    copies = stampsIn(copy, [...originals.keys()]);
  };
  const update = async (): Promise<string[]> => {
    const stamps = stampsIn(root, await listFiles(root, isGit));
    const hasChanged = (file: string): boolean =>
      stamps.get(file) !== originals.get(file) || stampOf(join(copy, file)) !== copies.get(file);
    const removed = [...originals.keys()].filter((file) => !stamps.has(file));
    const changed = [...stamps.keys()].filter(hasChanged);
    if (originals.size > 0) {
      for (const file of [...removed, ...changed]) rmSync(join(copy, file), { force: true, recursive: true });
    }
    for (const folder of new Set(changed.map(dirname))) mkdirSync(join(copy, folder), { recursive: true });
    for (const file of changed) copyEntry(join(root, file), join(copy, file));
    originals = stamps;
    accept();
    return [...removed, ...changed];
  };
  return { update, accept };
}

function stampOf(path: string): string {
  const found = lstatSync(path, { throwIfNoEntry: false });
  return found ? `${found.size} ${found.mtimeMs} ${found.ctimeMs}` : "missing";
}

export function copyEntry(from: string, to: string): void {
  if (lstatSync(from).isSymbolicLink()) symlinkSync(readlinkSync(from), to);
  else copyFileSync(from, to, constants.COPYFILE_FICLONE);
}

/** `what` begins the message, as in "--against". */
export async function resolveRef({ root, isGit }: Checkout, ref: string, what: string): Promise<string> {
  if (!isGit) throw new Refusal("invalid", `${what} needs git, and the manifest is in no repository.`);
  const commit = await findCommit(root, ref);
  if (commit) return commit;
  throw new Refusal(
    "invalid",
    `${what}: there is no commit ${ref} here. In a shallow clone, fetch it first.`,
  );
}

/** Writes a commit's files through an index of its own, which leaves the repository as it is. */
export async function copyCommit({ root }: Checkout, commit: string, copy: string): Promise<void> {
  const env = { GIT_INDEX_FILE: `${copy}.index` };
  await git(root, ["read-tree", commit], { env });
  await git(root, ["checkout-index", "--all", `--prefix=${copy}/`], { env });
}
