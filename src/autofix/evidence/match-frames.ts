import { posix } from "node:path";
import { type BlamedFrame, LIST_LENGTH } from "../../core/fix/investigation.ts";
import type { StackFrame } from "../../core/fix/stack-frames.ts";
import { listTree, type PrivateGit, readFileAt } from "../private-git.ts";
import { spellOut } from "./spell-out.ts";

const LIBRARY =
  /\/(?:node_modules|site-packages|dist-packages|gems|vendor|pkg\/mod)\/((?:@[\w.-]+\/)?[\w.-]+)(?!.*\/node_modules\/)/;
const QUOTED = /["'`][^"'`\n]{1,200}["'`]/g;
const RUNTIME = /^internal\/|\/lib\/python[\d.]+\/|\/usr\/local\/go\//;

/** A frame with the code that it is in. */
export interface FrameInSource extends BlamedFrame {
  lineText: string;
  /** The texts in quotes in its file, spelled out. They name the files that it reads. */
  quotedInFile: string;
}

/** The package that a frame is in, if it is not the program's own code. */
export function libraryOf({ path }: StackFrame): string | null {
  return LIBRARY.exec(`/${path}`)?.[1] ?? null;
}

/** How many names, from the end, two paths share. */
function sharedEnd(left: string, right: string): number {
  const [leftNames, rightNames] = [left.split("/").reverse(), right.split("/").reverse()];
  const firstDifference = leftNames.findIndex((name, index) => name !== rightNames[index]);
  return firstDifference < 0 ? leftNames.length : firstDifference;
}

/** The one file whose path ends most like the frame's. Of several, one whose whole path fits wins. */
function closestFile(path: string, files: string[]): string | null {
  const fit = (file: string): number => sharedEnd(file, path) + (`/${path}`.endsWith(`/${file}`) ? 0.5 : 0);
  const name = posix.basename(path);
  const [best, second] = files
    .filter((file) => posix.basename(file) === name)
    .sort((left, right) => fit(right) - fit(left));
  return best && (!second || fit(best) > fit(second)) ? best : null;
}

/** The repository's file that a frame is in. A compiled file's line is not its source's, so then there is none. */
export function matchFrame(frame: StackFrame, files: string[]): Omit<BlamedFrame, "commit"> | null {
  if (libraryOf(frame) || RUNTIME.test(frame.path)) return null;
  const file = closestFile(frame.path, files);
  if (file) return { file, line: frame.line };
  const sources = [".$1ts", ".$1tsx"].map((ending) => frame.path.replace(/\.([cm]?)js$/, ending));
  const source = sources.map((path) => closestFile(path, files)).find(Boolean);
  return source ? { file: source, line: null } : null;
}

/** The frames that are in the repository, each with the commit that had last changed its line by `commit`. */
export async function blameFrames(
  repository: PrivateGit,
  commit: string,
  frames: StackFrame[],
): Promise<FrameInSource[]> {
  const files = (await listTree(repository, commit)).map(({ path }) => path);
  const matched = new Map<string, Omit<BlamedFrame, "commit">>();
  for (const found of frames.flatMap((frame) => matchFrame(frame, files) ?? []))
    matched.set(`${found.file}:${found.line}`, found);

  const blamed: FrameInSource[] = [];
  for (const { file, line } of [...matched.values()].slice(0, LIST_LENGTH)) {
    const fileText = (await readFileAt(repository, commit, file)) ?? "";
    const lineText = line === null ? "" : fileText.split("\n")[line - 1];
    // A line that the file does not have was in another file of that name.
    if (lineText === undefined) continue;
    const quotedInFile = spellOut((fileText.match(QUOTED) ?? []).join(" "));
    const options = ["--first-parent", "-w", "--porcelain", `-L${line},${line}`];
    const blame = line === null ? null : await repository.ask(["blame", ...options, commit, "--", file]);
    blamed.push({ file, line, commit: blame?.split(" ")[0] ?? null, lineText, quotedInFile });
  }
  return blamed;
}
