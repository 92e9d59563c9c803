import { existsSync } from "node:fs";
import { resolve } from "node:path";
import { Refusal } from "../core/refusal.ts";
import { askGit, findCommit, git } from "../local/git.ts";

/** What is known of the user's checkout. It is read before any agent runs, and after that only its objects are. */
export interface CheckoutFacts {
  root: string;
  objects: string;
  /** `sha1` or `sha256`. */
  objectFormat: string;
  head: string;
  /** Null when no branch is checked out. */
  branch: string | null;
  /** Where `origin` is pushed to. */
  remote: string | null;
  /** False if the last fetch or push shows that `origin` lacks `head`. */
  seemsPushed: boolean;
  uncommitted: string[];
}

export async function readCheckout(folder: string): Promise<CheckoutFacts> {
  const root = await askGit(folder, ["rev-parse", "--show-toplevel"]);
  if (!root)
    throw new Refusal(
      "invalid",
      "Run this in a git checkout of the agent's repository. Git finds none here.",
    );
  const head = await findCommit(root, "HEAD");
  if (!head) throw new Refusal("invalid", "This repository has no commit yet.");
  const isShallow = (await askGit(root, ["rev-parse", "--is-shallow-repository"])) === "true";
  const isPartial = (await askGit(root, ["config", "--get-regexp", "^remote\\..*\\.promisor$"])) !== null;
  if (isShallow || isPartial) {
    throw new Refusal(
      "invalid",
      `Autofix reads the history, and this clone is ${isShallow ? "shallow" : "partial"}. Use a full one: in GitHub Actions, check out with fetch-depth: 0.`,
    );
  }
  const remote = await askGit(root, ["remote", "get-url", "--push", "origin"]);
  const branch = await askGit(root, ["symbolic-ref", "--quiet", "--short", "HEAD"]);
  const unpushed = await askGit(root, ["rev-list", "--max-count=1", `refs/remotes/origin/${branch}..HEAD`]);
  const status = await git(root, ["status", "--porcelain", "--no-renames", "--untracked-files=normal"]);
  return {
    root,
    objects: resolve(root, String(await askGit(root, ["rev-parse", "--git-path", "objects"]))),
    objectFormat: String(await askGit(root, ["rev-parse", "--show-object-format"])),
    head,
    branch,
    remote: remote && existsSync(resolve(root, remote)) ? resolve(root, remote) : remote,
    seemsPushed: !unpushed,
    uncommitted: status
      .split("\n")
      .filter(Boolean)
      .map((line) => line.slice(3)),
  };
}
