import { toJson } from "./json.ts";

// What a handler's reply says, whether it is a text, a chat message or an SDK's own object.

/** A reply as the judges get it. It is `unread` when it is an object in which no answer can be found. */
export type ReadReply = { kind: "messages"; messages: unknown[] } | { kind: "empty" } | { kind: "unread" };

type Fields = Record<string, unknown>;

function fieldsOf(value: unknown): Fields {
  return Object(value) as Fields;
}

function firstChoice(value: unknown): Fields {
  return fieldsOf(fieldsOf(fieldsOf(value).choices)[0]);
}

/** Null, a blank text or an empty list. */
function isBlank(value: unknown): boolean {
  if (typeof value === "string") return value.trim() === "";
  return value === null || value === undefined || (Array.isArray(value) && value.length === 0);
}

function isMessage(value: unknown): boolean {
  return typeof fieldsOf(value).role === "string";
}

function assistantSaid(content: string): ReadReply {
  return isBlank(content)
    ? { kind: "empty" }
    : { kind: "messages", messages: [{ role: "assistant", content }] };
}

export function readReply(given: unknown): ReadReply {
  const reply = firstChoice(given).message ?? given;
  if (isBlank(reply)) return { kind: "empty" };
  if (typeof reply !== "object") return assistantSaid(String(reply));
  if (Array.isArray(reply) && reply.every(isMessage)) return { kind: "messages", messages: reply };
  const fields = fieldsOf(reply);
  if (isMessage(reply)) {
    const saysNothing = [fields.content, fields.parts, fields.tool_calls, fields.refusal].every(isBlank);
    return saysNothing ? { kind: "empty" } : { kind: "messages", messages: [reply] };
  }
  const isPlainData = Array.isArray(reply) || Object.getPrototypeOf(reply) === Object.prototype;
  const text = fields.output_text ?? fields.text ?? fields.content;
  if (typeof text !== "string") {
    // A result that is still streaming gives its text as a promise, whose rejection must not go unhandled.
    if (text instanceof Promise) text.catch(() => {});
    return isPlainData ? assistantSaid(toJson(reply)) : { kind: "unread" };
  }
  if (!isBlank(text)) return assistantSaid(text);
  // An SDK's result has no text when the model only called a tool.
  const hasOtherOutput = ![fields.toolCalls, fields.tool_calls, fields.functionCalls, fields.output].every(
    isBlank,
  );
  return hasOtherOutput ? { kind: "unread" } : { kind: "empty" };
}

/** Gathers a stream's text. */
export interface StreamText {
  add(chunk: unknown): void;
  /** Its characters, and one more for each chunk. */
  size(): number;
  answer(): ReadReply;
}

/** More than the judges are ever sent. */
const KEPT_CHARACTERS = 400_000;

export function gatherText(): StreamText {
  const decoder = new TextDecoder();
  let text = "";
  let size = 0;
  let hasText = false;
  let callsTool = false;
  return {
    add(chunk: unknown): void {
      const piece =
        chunk instanceof Uint8Array ? decoder.decode(chunk, { stream: true }) : textOfChunk(chunk);
      size += 1 + (piece?.length ?? 0);
      hasText ||= piece !== undefined;
      callsTool ||= isToolCall(chunk);
      if (piece && text.length < KEPT_CHARACTERS) text += piece;
    },
    size: () => size,
    answer(): ReadReply {
      const mayHaveAnswered = size > 0 && (callsTool || !hasText);
      return isBlank(text) && mayHaveAnswered ? { kind: "unread" } : assistantSaid(text);
    },
  };
}

/** The events that add to the answer. Those of other types hold reasoning, or repeat the text. */
const TEXT_EVENTS: unknown[] = [
  undefined,
  "content_block_delta",
  "response.output_text.delta",
  "text-delta",
  "ai",
];

function textOfChunk(chunk: unknown): string | undefined {
  if (typeof chunk === "string") return chunk;
  const { type, delta, text, content } = fieldsOf(chunk);
  if (!TEXT_EVENTS.includes(type)) return undefined;
  const places = [fieldsOf(firstChoice(chunk).delta).content, fieldsOf(delta).text, delta, text, content];
  return places.find((place) => typeof place === "string");
}

function isToolCall(chunk: unknown): boolean {
  const { type, tool_call_chunks, functionCalls } = fieldsOf(chunk);
  const calls = [fieldsOf(firstChoice(chunk).delta).tool_calls, tool_call_chunks, functionCalls];
  return type === "tool-call" || !calls.every(isBlank);
}
