import { toJson } from "./json.ts";

// What a handler's reply says, whether it is a text, a chat message or an SDK's own object.

/** A reply as the judges get it. It is `unread` when it is an object in which no answer can be found. */
export type ReadReply = { kind: "messages"; messages: unknown[] } | { kind: "empty" } | { kind: "unread" };

const ROLES: unknown[] = ["assistant", "model", "tool", "user", "system"];

export function fieldsOf(value: unknown): Record<string, unknown> {
  return Object(value) as Record<string, unknown>;
}

export function firstChoice(value: unknown): Record<string, unknown> {
  return fieldsOf(fieldsOf(fieldsOf(value).choices)[0]);
}

/** Null, a blank text, or a list of nothing but blank texts. */
function isBlank(value: unknown): boolean {
  if (typeof value === "string") return value.trim() === "";
  if (Array.isArray(value)) return value.every((part) => fieldsOf(part).text === "");
  return value === null || value === undefined;
}

function isMessage(value: unknown): boolean {
  return ROLES.includes(fieldsOf(value).role);
}

function saysNothing(message: unknown): boolean {
  const { content, parts, tool_calls, refusal, name } = fieldsOf(message);
  return [content, parts, tool_calls, refusal, name].every(isBlank);
}

export function asReply(messages: unknown[]): ReadReply {
  return messages.every(saysNothing) ? { kind: "empty" } : { kind: "messages", messages };
}

function assistantSaid(content: string): ReadReply {
  return asReply([{ role: "assistant", content }]);
}

export function readReply(reply: unknown): ReadReply {
  if (isBlank(reply)) return { kind: "empty" };
  if (typeof reply !== "object") return assistantSaid(String(reply));
  // The AI SDK's result that is still streaming. Each of its fields is a promise, which must not be left to reject.
  if ("textStream" in fieldsOf(reply)) return { kind: "unread" };
  const messages = messagesOf(reply);
  if (messages) return asReply(messages);
  const isPlainData = Array.isArray(reply) || Object.getPrototypeOf(reply) === Object.prototype;
  if (isPlainData) return assistantSaid(toJson(reply));

  const { text, content, tool_calls, functionCalls } = fieldsOf(reply);
  const said = text ?? content;
  const onlyCallsTools = isBlank(said) && ![tool_calls, functionCalls].every(isBlank);
  return typeof said === "string" && !onlyCallsTools ? assistantSaid(said) : { kind: "unread" };
}

/** The chat messages that a reply is, or that an SDK's result holds. */
function messagesOf(reply: unknown): unknown[] | undefined {
  if (Array.isArray(reply)) return reply.every(isMessage) ? reply : undefined;
  if (isMessage(reply)) return [reply];
  const fields = fieldsOf(reply);
  const chatCompletion = firstChoice(reply).message;
  if (chatCompletion) return [chatCompletion];
  if (fields.object === "response" && Array.isArray(fields.output)) return fields.output;
  const isAiSdkResult = Array.isArray(fields.steps) && Array.isArray(fieldsOf(fields.response).messages);
  return isAiSdkResult ? (fieldsOf(fields.response).messages as unknown[]) : undefined;
}
