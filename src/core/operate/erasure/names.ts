import { escapePattern } from "../../text/escape-pattern.ts";

/** A number this short is far more often a line or a count than somebody's id. */
const SHORT_NUMBER = /^\d{1,4}$/;

const REPLACEMENT = "(a reply)";

/**
 * Whether an id has the subject's as a whole part of it: `user-7-123` has `user-7`, and `user-71` has not, nor has
 * `bob.ann@example.com` `ann@example.com`. A short number must come first, before `:` or `/`, since `chat-9-2` is
 * more likely a second turn than the subject 2's.
 */
export function namesSubject(id: string, subject: string): boolean {
  if (SHORT_NUMBER.test(subject)) return id.split(/[:/]/)[0] === subject;
  const inParts = (text: string): string => ` ${text.replace(/[^\p{L}\p{N}.@+]+/gu, " ").trim()} `;
  return id.includes(subject) && inParts(id).includes(inParts(subject));
}

/** The words of a text that could be ids: as they stand, without the punctuation around them, and in their parts. */
export function possibleIds(text: string): string[] {
  const spaced = text.split(/\s+/);
  const bare = text.split(/[\s"'`*()[\]{}<>,;=]+/).map((word) => word.replace(/[.:!?]{1,3}$/, ""));
  const parts = bare.flatMap((word) => word.split(/[:/?&#]/));
  return [...new Set([...spaced, ...bare, ...parts])].filter(Boolean);
}

/** A text without these ids, wherever one is not just the part of a longer word. */
export function withoutIds(text: string, ids: Iterable<string>): string {
  const found = [...ids].filter((id) => text.includes(id) && !SHORT_NUMBER.test(id));
  if (found.length === 0) return text;
  // The longest first, since one can hold another.
  found.sort((left, right) => right.length - left.length);
  const anyId = found.map(escapePattern).join("|");
  return text.replace(new RegExp(`(?<![\\p{L}\\p{N}])(?:${anyId})(?![\\p{L}\\p{N}])`, "gu"), REPLACEMENT);
}
