import { z } from "zod";
import { nestsDeeper } from "../../parsing/fields.ts";
import { toUsualMessages } from "./agent-frameworks.ts";
import { draftMessages } from "./draft-messages.ts";
import type { Message } from "./message.ts";
import { MAX_PARTS, tooManyParts, UnknownShape } from "./piece.ts";
import { readMessage, type Turn } from "./read-message.ts";
import { shorten } from "./shorten.ts";
import { MAX_DEPTH } from "./tool-data.ts";

const MAX_MESSAGES = 10_000;

/** Chat messages, in the shape of any library that docs/judging.md lists, as the judges are shown them. */
export const transcript = z.unknown().transform((given, context): Message[] => {
  try {
    return shorten(draftMessages(readTurns(messagesIn(given))));
  } catch (error) {
    // A model wrote these values, so nothing that they cause may be thrown at the caller, or quoted.
    const message = error instanceof UnknownShape ? error.message : "has a value that cannot be read";
    context.addIssue({ code: "custom", message });
    return z.NEVER;
  }
});

function messagesIn(given: unknown): unknown[] {
  if (given === undefined) throw new UnknownShape("is required");
  if (!Array.isArray(given)) throw new UnknownShape("must be a list of chat messages");
  if (given.length === 0) throw new UnknownShape("must have a message");
  if (given.length > MAX_MESSAGES)
    throw new UnknownShape(`must be a list of at most ${MAX_MESSAGES} messages`);
  if (nestsDeeper(given, MAX_DEPTH)) throw new UnknownShape(`must nest at most ${MAX_DEPTH} deep`);
  return given;
}

function readTurns(messages: unknown[]): Turn[] {
  let parts = 0;
  return messages.flatMap((message, index) => {
    try {
      const turns = toUsualMessages(message).map(readMessage);
      parts += turns.reduce((total, { pieces }) => total + Math.max(1, pieces.length), 0);
      if (parts > MAX_PARTS) throw tooManyParts();
      return turns;
    } catch (error) {
      throw error instanceof UnknownShape ? new UnknownShape(`message ${index + 1} ${error.message}`) : error;
    }
  });
}
