import type { Draft } from "../core/fix/attempt.ts";
import type { PrivateGit } from "./private-git.ts";

const AUTHOR = { name: "Scoregate autofix", email: "autofix@scoregate.invalid" };

export type DraftCommit = Pick<Draft, "base" | "change" | "title" | "committedAt">;

/** The files of `base` with a draft's change made to them, or null if it conflicts. */
export async function applyChange(
  repository: PrivateGit,
  {
    base,
    change,
  }: { base: string; change: { kind: "revert"; commit: string } | { kind: "patch"; patch: string } },
): Promise<string | null> {
  const index = await repository.newIndex(base);
  if (change.kind === "patch") {
    const applied = await repository.ask(["apply", "--cached", "--whitespace=nowarn", "-"], {
      index,
      input: change.patch,
    });
    return applied === null ? null : repository.ask(["write-tree"], { index });
  }
  const options = { index, head: base, workTree: repository.newFolder() };
  await repository.run(["checkout-index", "--all", "--index"], options);
  const reverted = await repository.ask(["revert", "--no-commit", "--mainline", "1", change.commit], options);
  return reverted === null ? null : repository.ask(["write-tree"], { index });
}

/** The same draft always makes the same commit, so the one that is pushed is the one that was checked. */
export async function commitDraft(repository: PrivateGit, tree: string, draft: DraftCommit): Promise<string> {
  const { base, change, title, committedAt } = draft;
  const body =
    change.kind === "revert" ? `This reverts commit ${change.commit}.` : "A coding agent wrote this change.";
  const env = Object.fromEntries(
    ["AUTHOR", "COMMITTER"].flatMap((role) => [
      [`GIT_${role}_NAME`, AUTHOR.name],
      [`GIT_${role}_EMAIL`, AUTHOR.email],
      [`GIT_${role}_DATE`, `@${committedAt} +0000`],
    ]),
  );
  return (
    await repository.run(["commit-tree", tree, "-p", base], { env, input: `${title}\n\n${body}\n` })
  ).trim();
}

/** `--text`, so that no attribute hides a file's lines. */
export function diffOf(repository: PrivateGit, from: string, to: string): Promise<string> {
  return repository.run(["diff-tree", "--patch", "--text", "--no-renames", "--full-index", from, to]);
}
