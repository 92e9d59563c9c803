/** A turn as the judges see it, whichever library made it. Each tool call and result in `text` is a line of JSON. */
export interface Message {
  role: string;
  text: string;
}

const UNREADABLE = "unreadable";

/** What is kept in place of a transcript that cannot be read. */
export function unreadableTranscript(why: string): Message[] {
  return [{ role: UNREADABLE, text: why }];
}

/** Why a transcript can get no verdict, or null if it can. */
export function whyUnreadable(messages: Message[]): string | null {
  const [first] = messages;
  if (first?.role === UNREADABLE) return `the transcript cannot be read: ${first.text}`;
  return messages.some(({ text }) => text) ? null : "the transcript has no text";
}
