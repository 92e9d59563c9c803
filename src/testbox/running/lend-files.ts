import { existsSync, mkdirSync, readFileSync } from "node:fs";
import { dirname, join, posix } from "node:path";
import type { Manifest } from "../manifest/manifest.ts";
import { type Checkout, copyEntry, listFiles } from "./checkout.ts";

function commandsOf({ stores, services, checks }: Manifest): string[] {
  return [
    ...Object.values(stores).map((store) => (store.engine === "postgres" ? store.migrate : store.run)),
    ...Object.values(services).flatMap(({ build, run }) => [build, run]),
    ...checks.map((check) => (check.kind === "command" ? check.action : undefined)),
  ].filter((command) => command !== undefined);
}

/**
 * Gives a commit from before the manifest the files that the manifest's commands name and that it lacks. Where it lacks
 * their folder too, it gets all of that, since they may load their neighbours. Returns each file with its content.
 */
export async function lendFiles(
  checkout: Checkout,
  manifest: Manifest,
  copy: string,
): Promise<Map<string, string>> {
  const { root, isGit } = checkout;
  const words = commandsOf(manifest).flatMap((command) => command.match(/[\p{L}\p{N}_./@-]+/gu) ?? []);
  const named = new Set(words.map((word) => posix.join(posix.dirname(checkout.manifest), word)));
  const lacking = (await listFiles(root, isGit)).filter((file) => !existsSync(join(copy, file)));
  const newFolders = lacking
    .filter((file) => named.has(file))
    .map(dirname)
    .filter((folder) => !existsSync(join(copy, folder)));
  const lent = lacking.filter(
    (file) => named.has(file) || newFolders.some((folder) => file.startsWith(`${folder}/`)),
  );
  for (const file of lent) {
    mkdirSync(dirname(join(copy, file)), { recursive: true });
    copyEntry(join(root, file), join(copy, file));
  }
  const contentOf = (file: string): string =>
    existsSync(join(root, file)) ? readFileSync(join(root, file), "base64") : "";
  return new Map(lent.map((file) => [file, contentOf(file)]));
}
