import { posix } from "node:path";
import {
  findProtectedChange,
  matchProtectedPaths,
  resolveLink,
  type TouchedFile,
} from "../../core/fix/protected-paths.ts";
import type { AutofixConfig } from "../config.ts";
import { isPartOfTests, isSnapshot } from "../file-kinds.ts";
import { LINK_MODE, listTree, type PrivateGit, readFileAt, type TreeEntry } from "../private-git.ts";
import { addedLines, type ChangedFile, readChangedFiles, removedLines } from "./changed-files.ts";
import { findNamedScripts } from "./named-scripts.ts";
import {
  caseFilesOfManifest,
  commandsOfManifest,
  readWritten,
  SERVER_CONFIG_FILE,
  TESTBOX_FILE,
} from "./testbox-manifest.ts";
import { type CheckFiles, findWeakerChecks } from "./weaker-checks.ts";

export const MAX_FILES = 20;
export const MAX_LINES = 500;
const MAX_FILES_OF_REVERT = 300;

const UNREADABLE = {
  link: "a link",
  submodule: "a submodule",
  binary: "not UTF-8 text",
  "too-large": "over 2 MB",
};

export interface DraftedChange {
  base: string;
  tree: string;
  /** No model had a hand in a revert, so it may be large, and may undo what its commit did to tests and checks. */
  isRevert: boolean;
}

export type ChangeVerdict =
  | { reason: string; kind: "protected" | "size" | "weaker-checks" }
  /** `weakerChecks` is what a revert does that would have stopped another change. */
  | { reason: null; files: ChangedFile[]; weakerChecks: string | null };

/** The guardrails that need nothing to be run. They are checked before the checks are, and again before the push. */
export async function checkChange(
  repository: PrivateGit,
  config: AutofixConfig,
  change: DraftedChange,
): Promise<ChangeVerdict> {
  const { base, tree, isRevert } = change;
  const maxFiles = isRevert ? MAX_FILES_OF_REVERT : MAX_FILES;
  const files = await readChangedFiles(repository, { from: base, to: tree }, maxFiles);
  if (!files) return { reason: `It is too large: it changes more than ${maxFiles} files.`, kind: "size" };

  const entries = await listTree(repository, base);
  const linked = await targetsOfProtectedLinks(repository, base, entries, config.protect);
  const touched = files.map(toTouched);
  let protectedChange = findProtectedChange(touched, config.protect);
  if (linked.length > 0) protectedChange ??= findProtectedChange(touched, linked);
  if (protectedChange) return { reason: protectedChange, kind: "protected" };
  const tooLarge = isRevert ? null : (findUnreadable(files) ?? findTooManyLines(files));
  if (tooLarge) return { reason: tooLarge, kind: "size" };

  const weakerChecks = findWeakerChecks(files, await findCheckFiles(repository, config, base, entries));
  return weakerChecks && !isRevert
    ? { reason: weakerChecks, kind: "weaker-checks" }
    : { reason: null, files, weakerChecks };
}

function toTouched({ path, before, after }: ChangedFile): TouchedFile {
  return {
    path,
    texts: [before?.text ?? "", after?.text ?? ""],
    linkTarget: after?.kind === "link" ? after.text : null,
  };
}

/** An edit of the file that a protected link leads to changes what is protected. */
async function targetsOfProtectedLinks(
  repository: PrivateGit,
  base: string,
  entries: TreeEntry[],
  protect: string[],
): Promise<string[]> {
  const isProtected = matchProtectedPaths(protect);
  const targets: string[] = [];
  for (const { path } of entries.filter((entry) => entry.mode === LINK_MODE && isProtected(entry.path))) {
    const target = resolveLink(path, (await readFileAt(repository, base, path)) ?? "");
    if (target) targets.push(`/${target}`);
  }
  return targets;
}

function findUnreadable(files: ChangedFile[]): string | null {
  for (const { path, before, after } of files) {
    for (const version of [after, before]) {
      if (version && version.kind !== "text")
        return `It changes ${path}, which is ${UNREADABLE[version.kind]}, and so cannot be checked.`;
    }
  }
  return null;
}

function findTooManyLines(files: ChangedFile[]): string | null {
  const written = files.filter(({ path }) => !isSnapshot(path));
  const lines = written.reduce(
    (total, file) => total + addedLines(file).length + removedLines(file).length,
    0,
  );
  return lines > MAX_LINES
    ? `It is too large: it changes ${lines} lines, and the limit is ${MAX_LINES}.`
    : null;
}

async function findCheckFiles(
  repository: PrivateGit,
  { setup, checks, logs, codingAgent }: AutofixConfig,
  base: string,
  entries: TreeEntry[],
): Promise<CheckFiles> {
  const paths = new Set(entries.map(({ path }) => path));
  const read = async (path: string): Promise<string | null> =>
    paths.has(path) ? readFileAt(repository, base, path) : null;
  const manifest = readWritten(await read(TESTBOX_FILE));
  const agentCommand = typeof codingAgent === "object" ? codingAgent?.command : null;
  const others = [setup, logs, agentCommand, ...commandsOfManifest(manifest)].flatMap((one) => one ?? []);
  const scripts = await findNamedScripts(others, read);
  // Only the checks run again with the tests as they were, so only their tests may change.
  for (const path of await findNamedScripts(checks, read)) if (!isPartOfTests(path)) scripts.add(path);
  if (paths.has(TESTBOX_FILE)) scripts.add(SERVER_CONFIG_FILE);
  return { scripts, cases: new Set(caseFilesOfManifest(manifest).map((path) => posix.normalize(path))) };
}
