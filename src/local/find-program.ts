import { existsSync } from "node:fs";
import { delimiter, join } from "node:path";

export function foldersOnPath(): string[] {
  return (process.env.PATH ?? "").split(delimiter).filter(Boolean);
}

/** The full path of the first of these programs that is on PATH. */
export function findProgram(...names: string[]): string | null {
  const candidates = names.flatMap((name) => foldersOnPath().map((folder) => join(folder, name)));
  return candidates.find((path) => existsSync(path)) ?? null;
}
