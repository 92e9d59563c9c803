import { excerpt, type TextDraft } from "./draft.ts";
import type { Message } from "./message.ts";

/** About 15,000 tokens. */
export const TRANSCRIPT_LENGTH = 60_000;
/** The length of one message in a transcript that is too long. */
const CLIPPED_LENGTH = TRANSCRIPT_LENGTH / 4;
/** What a message costs beside its text, so that a flood of empty ones is bounded too. */
const MESSAGE_OVERHEAD = 30;

const GAP: Message = { role: "note", text: "[Messages were left out here for length.]" };

export interface DraftMessage {
  role: string;
  draft: TextDraft;
}

/**
 * Writes a transcript, and cuts a long one in the middle. The first request, the last one and the final reply
 * always stay. What is left out is never written, so the work does not grow with it.
 */
export function shorten(messages: DraftMessage[]): Message[] {
  return writeWhole(messages) ?? writeEnds(messages);
}

function sizeOf({ text }: Message): number {
  return text.length + MESSAGE_OVERHEAD;
}

/** Null as soon as the messages turn out not to fit. */
function writeWhole(messages: DraftMessage[]): Message[] | null {
  const written: Message[] = [];
  let room = TRANSCRIPT_LENGTH;
  for (const { role, draft } of messages) {
    const message = { role, text: excerpt(draft, "start", room + 1) };
    room -= sizeOf(message);
    if (room < 0) return null;
    written.push(message);
  }
  return written;
}

function writeEnds(messages: DraftMessage[]): Message[] {
  const roles = messages.map(({ role }) => role);
  const kept = new Map<number, Message>();
  let room = TRANSCRIPT_LENGTH;
  const keepIfRoom = (index: number): void => {
    const given = messages[index];
    if (!given || kept.has(index)) return;
    const message = { role: given.role, text: cutMiddle(given.draft) };
    room -= sizeOf(message);
    if (room >= 0) kept.set(index, message);
  };
  // There is always room for three.
  for (const index of [roles.indexOf("user"), roles.lastIndexOf("user"), roles.lastIndexOf("assistant")])
    keepIfRoom(index);
  for (let index = messages.length - 1; index >= 0 && room >= 0; index--) keepIfRoom(index);

  return messages.flatMap((_, index) => {
    const startsGap = index === 0 || kept.has(index - 1);
    return kept.get(index) ?? (startsGap ? GAP : []);
  });
}

function cutMiddle(draft: TextDraft): string {
  const start = excerpt(draft, "start", CLIPPED_LENGTH + 1);
  if (start.length <= CLIPPED_LENGTH) return start;
  const half = CLIPPED_LENGTH / 2;
  return `${start.slice(0, half)}\n[Text was left out here for length.]\n${excerpt(draft, "end", half)}`;
}
