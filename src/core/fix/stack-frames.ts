export interface StackFrame {
  /** As the running program saw it. */
  path: string;
  line: number;
}

const MAX_FRAMES = 30;

const PYTHON_FRAME = /^\s*File "([\w./\\: @-]{1,300})", line (\d{1,7})/;
/** Names the file alone, whose folders are those of its class's package. */
const JVM_FRAME = /^\s*at (?:[\w.@-]+\/+)?([\w.]+)\.[\w$]+\.[\w$<>]+\((\w+\.\w+):(\d{1,7})\)/;
/** Node, Go, Ruby, Rust and .NET all write a path and then a line. */
const PATH_AND_LINE =
  /(?:^|[\s(@])((?:file:\/\/|[A-Z]:)?[\w./\\@[\]~-]{1,300}\.[a-z]{1,5}):(?:line )?(\d{1,7})/;

/** A stack begins with its message, which can hold something like a path too. */
const FRAME_LINE = /^\s+(at |from |File "|\/)|^[\w./-]+\.rb:\d+:in /;

function readFrame(text: string): StackFrame | null {
  if (!FRAME_LINE.test(text)) return null;
  const [, javaPackage, file, line] = JVM_FRAME.exec(text) ?? [];
  if (javaPackage) return { path: `${javaPackage.replaceAll(".", "/")}/${file}`, line: Number(line) };
  const match = PYTHON_FRAME.exec(text) ?? PATH_AND_LINE.exec(text);
  return match && { path: String(match[1]).replaceAll("\\", "/"), line: Number(match[2]) };
}

/** The frames of a stack trace, the innermost first. Nothing else of the text is kept, since it can quote a user. */
export function readStackFrames(stack: string): StackFrame[] {
  const lines = stack.split("\n");
  const frames = lines.flatMap((text) => readFrame(text) ?? []);
  const isPython = lines.some((text) => PYTHON_FRAME.test(text));
  return (isPython ? frames.toReversed() : frames).slice(0, MAX_FRAMES);
}
