import type { Message } from "../../measure/transcript/message.ts";

/** The most that one ticket gives, which is enough for a replay's paired test. */
export const CASES_OF_TICKET = 30;

export interface CaseMessage {
  role: "user" | "assistant";
  content: string;
}

/** A conversation that went wrong in production, kept to be replayed. It holds a user's words. */
export interface KeptCase {
  /** The id of its interaction. */
  id: string;
  ticketId: string;
  category?: string;
  messages: CaseMessage[];
}

const TOOL_CALL = /^\{"call":\d+,/;

/**
 * What the user and the agent said, up to the user's last request. The system prompt and the tool calls are
 * the old variant's own, so they are left for the service under test to supply.
 */
export function upToLastRequest(transcript: Message[]): CaseMessage[] {
  const spoken: CaseMessage[] = [];
  for (const { role, text } of transcript) {
    const lines = text.split("\n");
    const content = (role === "assistant" ? lines.filter((line) => !TOOL_CALL.test(line)) : lines).join("\n");
    if ((role === "user" || role === "assistant") && content) spoken.push({ role, content });
  }
  return spoken.slice(0, spoken.findLastIndex(({ role }) => role === "user") + 1);
}
