import { type PrivateGit, readFileAt } from "../private-git.ts";

const LIST_FILE = ".git-blame-ignore-revs";

/** Those of some commits that the team has listed as reformats, and the merges that brought only such. */
export async function findIgnoredCommits(repository: PrivateGit, hashes: string[]): Promise<string[]> {
  const text = await readFileAt(repository, repository.checkout.head, LIST_FILE);
  const listed = new Set(text?.toLowerCase().match(/^[0-9a-f]{40,64}\b/gm));
  if (listed.size === 0) return [];
  const ignored: string[] = [];
  for (const hash of hashes) {
    const brought = await repository.ask(["rev-list", "--no-merges", hash, `^${hash}^`]);
    if (listed.has(hash) || brought?.split("\n").every((one) => listed.has(one))) ignored.push(hash);
  }
  return ignored;
}
