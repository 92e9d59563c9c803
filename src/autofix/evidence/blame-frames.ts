import { type BlamedFrame, LIST_LENGTH } from "../../core/fix/investigation.ts";
import type { StackFrame } from "../../core/fix/stack-frames.ts";
import { listTree, type PrivateGit, readFileAt } from "../private-git.ts";
import { type MatchedFrame, matchFrame } from "./match-frames.ts";
import { spellOut } from "./spell-out.ts";

const QUOTED = /["'`][^"'`\n]{1,200}["'`]/g;

/** A frame with the code that it is in. */
export interface FrameInSource extends BlamedFrame {
  lineText: string;
  /** The texts in quotes in its file, spelled out. They name the files that it reads. */
  quotedInFile: string;
}

/** The first frames that are in the repository. */
export async function findOwnFrames(
  repository: PrivateGit,
  commit: string,
  frames: StackFrame[],
): Promise<MatchedFrame[]> {
  const files = (await listTree(repository, commit)).map(({ path }) => path);
  const matched = new Map<string, MatchedFrame>();
  for (const found of frames.flatMap((frame) => matchFrame(frame, files) ?? []))
    matched.set(`${found.file}:${found.line}`, found);
  return [...matched.values()].slice(0, LIST_LENGTH);
}

/** Gives each frame the commit that had last changed its line by `commit`, leaving the `ignored` ones out. */
export async function blameFrames(
  repository: PrivateGit,
  commit: string,
  frames: MatchedFrame[],
  ignored: string[],
): Promise<FrameInSource[]> {
  const blamed: FrameInSource[] = [];
  for (const { file, line } of frames) {
    const fileText = (await readFileAt(repository, commit, file)) ?? "";
    const lineText = line === null ? "" : fileText.split("\n")[line - 1];
    // A line that the file does not have was in another file of that name.
    if (lineText === undefined) continue;
    const quotedInFile = spellOut((fileText.match(QUOTED) ?? []).join(" "));
    const options = [
      "--first-parent",
      "-w",
      "--porcelain",
      `-L${line},${line}`,
      ...ignored.map((hash) => `--ignore-rev=${hash}`),
    ];
    const blame = line === null ? null : await repository.ask(["blame", ...options, commit, "--", file]);
    blamed.push({ file, line, commit: blame?.split(" ")[0] ?? null, lineText, quotedInFile });
  }
  return blamed;
}
