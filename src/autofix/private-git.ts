import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { pickVariables, type Variables } from "../local/environment.ts";
import { git } from "../local/git.ts";
import { openScratch } from "../local/scratch.ts";
import type { CheckoutFacts } from "./checkout.ts";

/** People often ignore these in their own git settings, which are not read here. */
const LEFT_BY_TOOLS = [
  "node_modules/",
  "__pycache__/",
  ".pytest_cache/",
  ".mypy_cache/",
  ".ruff_cache/",
  ".DS_Store",
];

/** Git reads none of the machine's settings or the user's, and gets no token. */
export function cleanGitVariables(): Variables {
  return {
    ...pickVariables(process.env, ["PATH"]),
    GIT_CONFIG_GLOBAL: "/dev/null",
    GIT_CONFIG_NOSYSTEM: "1",
  };
}

export interface PrivateGitOptions {
  input?: string;
  env?: Variables;
  /** An index from {@link PrivateGit.newIndex}, for commands that keep files in one. */
  index?: string;
  workTree?: string;
  /** The commit that HEAD is at, if not the checkout's. */
  head?: string;
}

/**
 * Runs git on the checkout's history, and keeps new objects apart from it. Each command gets a new git folder, so
 * no hook or setting that a coding agent wrote, wherever it did, is ever read.
 */
export interface PrivateGit {
  checkout: CheckoutFacts;
  objects: string;
  run(args: string[], options?: PrivateGitOptions): Promise<string>;
  /** For questions to which git says no by failing. The answer is trimmed. */
  ask(args: string[], options?: PrivateGitOptions): Promise<string | null>;
  /** An index that holds a commit's or a tree's files. */
  newIndex(tree: string): Promise<string>;
  newFolder(): string;
}

export function openPrivateGit(checkout: CheckoutFacts, parent: string): PrivateGit {
  const newFolder = (): string => mkdtempSync(join(parent, "git-"));
  const objects = newFolder();
  mkdirSync(join(objects, "info"));
  writeFileSync(join(objects, "info", "alternates"), `${checkout.objects}\n`);
  const settings = [
    "[core]\nrepositoryformatversion = 1\nquotePath = false\nbigFileThreshold = 2m",
    `[extensions]\nobjectFormat = ${checkout.objectFormat}`,
    "[gc]\nauto = 0\n[maintenance]\nauto = false\n",
  ].join("\n");

  const run: PrivateGit["run"] = async (args, { input, env, index, workTree, head = checkout.head } = {}) => {
    const folder = newFolder();
    mkdirSync(join(folder, "refs", "heads"), { recursive: true });
    writeFileSync(join(folder, "refs", "heads", "checkout"), `${head}\n`);
    writeFileSync(join(folder, "HEAD"), "ref: refs/heads/checkout\n");
    writeFileSync(join(folder, "config"), `${settings}[core]\nbare = ${!workTree}\n`);
    mkdirSync(join(folder, "info"));
    writeFileSync(join(folder, "info", "exclude"), LEFT_BY_TOOLS.join("\n"));
    const places = {
      GIT_DIR: folder,
      GIT_OBJECT_DIRECTORY: objects,
      ...(index && { GIT_INDEX_FILE: index }),
      ...(workTree && { GIT_WORK_TREE: workTree }),
    };
    try {
      return await git(workTree ?? folder, args, {
        inherited: cleanGitVariables(),
        env: { ...env, ...places },
        input,
      });
    } finally {
      rmSync(folder, { recursive: true, force: true });
    }
  };
  return {
    checkout,
    objects,
    run,
    newFolder,
    ask: async (args, options) => (await run(args, options).catch(() => null))?.trim() ?? null,
    async newIndex(tree: string): Promise<string> {
      const index = join(newFolder(), "index");
      await run(["read-tree", tree], { index });
      return index;
    },
  };
}

/** Its objects are in a temporary folder, which goes when `work` is done. */
export async function withPrivateGit<Result>(
  { checkout, signal }: { checkout: CheckoutFacts; signal: AbortSignal },
  work: (repository: PrivateGit) => Promise<Result>,
): Promise<Result> {
  const scratch = await openScratch(signal);
  try {
    return await work(openPrivateGit(checkout, scratch.folder));
  } finally {
    await scratch.close();
  }
}

/** The full hash of a commit, from a hash that may be abbreviated. */
export function resolveCommit(repository: PrivateGit, hash: string | null): Promise<string | null> {
  if (!hash || !/^[0-9a-f]{7,64}$/i.test(hash)) return Promise.resolve(null);
  return repository.ask(["rev-parse", "--verify", "--quiet", `${hash}^{commit}`]);
}

/** A commit counts as its own ancestor. */
export async function isAncestor(repository: PrivateGit, ancestor: string, commit: string): Promise<boolean> {
  return (await repository.ask(["merge-base", "--is-ancestor", ancestor, commit])) !== null;
}

/** Null if there is no such file at that commit. */
export function readFileAt(repository: PrivateGit, commit: string, path: string): Promise<string | null> {
  return repository.run(["cat-file", "blob", `${commit}:${path}`]).catch(() => null);
}

export interface TreeEntry {
  path: string;
  mode: string;
}

export const LINK_MODE = "120000";
export const SUBMODULE_MODE = "160000";

export async function listTree(repository: PrivateGit, commit: string): Promise<TreeEntry[]> {
  const entries = (await repository.run(["ls-tree", "-r", "-z", commit])).split("\0").filter(Boolean);
  return entries.map((entry) => ({ mode: entry.slice(0, 6), path: entry.slice(entry.indexOf("\t") + 1) }));
}
