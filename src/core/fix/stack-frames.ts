import { unescape as decodePercents } from "node:querystring";
import { isFrameLine } from "../measure/errors/stack.ts";

export interface StackFrame {
  /** As the running program saw it, with forward slashes and no URL scheme. */
  path: string;
  line: number;
}

/** A framework can put dozens of its frames on either side of the program's own. */
const MAX_FRAMES = 100;

/** Python draws a margin of bars beside the errors of a group. */
const PYTHON_FRAME = /^[\s|]*File "([\p{L}\p{M}\p{N}_./\\: @()[\]~+-]{1,300})", line (\d{1,7})/u;
/** Names the file alone, whose folders are those of its class's package. */
const JVM_FRAME = /^\s*at (?:[\w.@-]+\/+)?([\w.]+)\.[\w$]+\.[\w$<>]+\((\w+\.\w+):(\d{1,7})\)/;
/** Node, Go, Ruby, Rust and .NET all write a path and then a line. */
const PATH_AND_LINE =
  /(?:^|[\s(])(?!\()([\p{L}\p{M}\p{N}_./\\:@()[\]~+$%-]{1,300}?\.[a-z]{1,5}):(?:line )?(\d{1,7})/u;

/** Webpack puts the package's name and the layer before the path. */
const URL_START = /^(?:file:\/\/|webpack[\w-]*:\/\/.*?\/\.\/)/;

const PYTHON_EFFECT_FOLLOWS = /^[\s|]*The above exception was the direct cause.*$/m;
const CAUSE_FOLLOWS = /^\s*(?:Caused by|\[cause\]):.*$/m;

function readFrame(text: string): StackFrame | null {
  if (!isFrameLine(text)) return null;
  const [, javaPackage, file, line] = JVM_FRAME.exec(text) ?? [];
  if (javaPackage) return { path: `${javaPackage.replaceAll(".", "/")}/${file}`, line: Number(line) };
  const match = PYTHON_FRAME.exec(text) ?? PATH_AND_LINE.exec(text);
  return match && { path: toPath(String(match[1])), line: Number(match[2]) };
}

function toPath(location: string): string {
  const path = URL_START.test(location) ? decodePercents(location.replace(URL_START, "")) : location;
  return path
    .replaceAll("\\", "/")
    .replace(/^\/?[a-z]:\//i, "/")
    .replace(/^(\.\.?\/)+/, "");
}

function framesOf(text: string): StackFrame[] {
  return text.split("\n").flatMap((line) => readFrame(line) ?? []);
}

/**
 * The frames of a stack trace: those of the first cause come first, and of each error, the innermost. Nothing else of
 * the text is kept, since it can quote a user.
 */
export function readStackFrames(stack: string): StackFrame[] {
  const isPython = stack.split("\n").some((text) => PYTHON_FRAME.test(text));
  const frames = isPython
    ? stack.split(PYTHON_EFFECT_FOLLOWS).flatMap((error) => framesOf(error).toReversed())
    : stack.split(CAUSE_FOLLOWS).toReversed().flatMap(framesOf);
  return frames.slice(0, MAX_FRAMES);
}
