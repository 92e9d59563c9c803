const STACK_LENGTH = 8000;
/** No more than this is looked at, so that a huge stack costs no more than a long one. */
const READ_LENGTH = 100_000;

/** A stack begins with its message, which can hold something like a path too. */
const FRAME_LINE = /^\s+(at |from |\/)|^[\s|]+File "|^\t\S+\.go:\d|^[\w./-]+\.rb:\d+:in /;
const BETWEEN_ERRORS = /^[\s|]*(Caused by:|\[cause\]:|The above exception was)/;

export function isFrameLine(text: string): boolean {
  return FRAME_LINE.test(text);
}

/**
 * As much of a stack as is kept. A long one loses its lines of source first, and then its middle: Node's own frames
 * come first, and Python's and those of Java's causes come last.
 */
export function fitStack(stack: string): string {
  if (stack.length <= STACK_LENGTH) return stack;
  const lines = bothEnds(stack, READ_LENGTH).split("\n");
  const frames = lines.filter((line) => isFrameLine(line) || BETWEEN_ERRORS.test(line));
  return bothEnds(frames.length > 0 ? frames.join("\n") : stack, STACK_LENGTH);
}

function bothEnds(text: string, length: number): string {
  if (text.length <= length) return text;
  const half = length / 2 - 2;
  // A line that is cut could name another file, or another line of it.
  const start = text.slice(0, half);
  const end = text.slice(-half);
  const wholeStart = start.slice(0, start.includes("\n") ? start.lastIndexOf("\n") : undefined);
  return `${wholeStart}\n…\n${end.slice(end.indexOf("\n") + 1)}`;
}
