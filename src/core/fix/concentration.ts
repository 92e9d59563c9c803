import type { Message } from "../measure/transcript/message.ts";
import type { Concentration } from "./investigation.ts";

const MIN_REPLIES = 3;
/** A name stands out when its share of the faulty replies is this much above its share of the others. */
const MIN_GAP = 0.2;

const TOOL_CALL = /^\{"call":\d+,"tool":"([\w.:-]{1,64})"/gm;

export function toolsCalledIn(messages: Message[]): string[] {
  const replies = messages.filter(({ role }) => role === "assistant");
  return replies.flatMap(({ text }) => [...text.matchAll(TOOL_CALL)].map(([, tool]) => String(tool)));
}

/** Each reply is given as the names that it has. The widest gap comes first. */
export function findConcentrations(
  kind: Concentration["kind"],
  faulty: string[][],
  others: string[][],
): Concentration[] {
  if (Math.min(faulty.length, others.length) < MIN_REPLIES) return [];
  const shareIn = (replies: string[][], name: string): number =>
    replies.filter((names) => names.includes(name)).length / replies.length;
  const gapOf = ({ faultyShare, otherShare }: Concentration): number => faultyShare - otherShare;
  return [...new Set(faulty.flat())]
    .map((name) => ({ kind, name, faultyShare: shareIn(faulty, name), otherShare: shareIn(others, name) }))
    .filter((found) => gapOf(found) >= MIN_GAP)
    .sort((left, right) => gapOf(right) - gapOf(left));
}
