import { isPartOfTests } from "../file-kinds.ts";
import type { PrivateGit } from "../private-git.ts";

/** A tree with its tests as they are in `base`, and none that `base` lacks. Null if it has changed no test. */
export async function withOldTests(
  repository: PrivateGit,
  base: string,
  tree: string,
): Promise<string | null> {
  const listing = await repository.run(["diff-tree", "-r", "-z", "--no-renames", base, tree]);
  const oldEntries = [...listing.matchAll(/:(\d+) \d+ (\w+) \w+ \w\0([^\0]*)\0/g)]
    .filter(([, , , path = ""]) => isPartOfTests(path))
    // The mode of a file that `base` lacks is 0, which takes it out of an index.
    .map(([, mode, hash, path]) => `${mode} ${hash}\t${path}\0`);
  if (oldEntries.length === 0) return null;
  const index = await repository.newIndex(tree);
  await repository.run(["update-index", "-z", "--index-info"], { index, input: oldEntries.join("") });
  return (await repository.run(["write-tree"], { index })).trim();
}
