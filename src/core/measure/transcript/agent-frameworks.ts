import { type Fields, fieldsOf, isObject, listOf, textOf } from "./piece.ts";

// Pydantic AI, LlamaIndex and AutoGen say who speaks and what a part is in ways of their own. Their messages are put
// into the usual shape, of a role and typed parts.

const FAILED_OUTCOMES = ["failed", "denied", "interrupted", "retried"];
/** Pydantic AI's bookkeeping, and what it tells the model that no user saw. */
const HIDDEN_KIND = /^(?:instruction|capability|retry-feedback)|-delta$/;
const HIDDEN_EVENT =
  /^(?:Thought|ModelClientStreamingChunk|SelectSpeaker|Selector|UserInputRequested|MemoryQuery)Event$/;

/** One message as one or more in the usual shape. Any other library's is left as it is. */
export function toUsualMessages(given: unknown): unknown[] {
  if (!isObject(given)) return [given];
  if (given.kind === "response" && given.parts)
    return [{ role: "assistant", content: listOf(given.parts).flatMap(fromPydanticPart) }];
  if (given.kind === "request" && given.parts) return listOf(given.parts).map(fromPydanticRequest);
  if (given.role && given.blocks && given.content === undefined) return [fromLlamaIndex(fieldsOf(given))];
  const isAutoGens =
    given.role === undefined && ("source" in given || given.type === "FunctionExecutionResultMessage");
  return [isAutoGens && /(?:Message|Event)$/.test(textOf(given.type)) ? fromAutoGen(fieldsOf(given)) : given];
}

function fromPydanticRequest(part: unknown): Fields {
  const role = fieldsOf(part).partKind === "system-prompt" ? "system" : "user";
  return { role, content: fromPydanticPart(part) };
}

function fromPydanticPart(given: unknown): unknown[] {
  const part = fieldsOf(given);
  const { partKind, content, toolName, toolCallId, outcome } = part;
  const kind = textOf(partKind).replace(/^builtin-/, "");
  if (HIDDEN_KIND.test(kind)) return [];
  if (kind === "retry-prompt" && !toolName) return [];
  if (kind === "tool-return" || kind === "retry-prompt") {
    const isError = kind === "retry-prompt" || FAILED_OUTCOMES.includes(textOf(outcome));
    return [{ type: "tool_result", toolName, toolCallId, content, isError }];
  }
  if (!["system-prompt", "user-prompt", "file"].includes(kind)) return [{ ...part, type: kind }];
  const isSaid = (item: unknown): boolean => fieldsOf(item).kind !== "cache-point";
  return listOf(content)
    .filter(isSaid)
    .map((item) => (isObject(item) ? { ...item, type: "file" } : item));
}

function fromLlamaIndex({ role, blocks, additionalKwargs }: Fields): Fields {
  const parts = listOf(blocks)
    .map(fieldsOf)
    .filter(({ blockType }) => blockType !== "cache");
  if (role !== "tool")
    return { role: role === "chatbot" ? "assistant" : role, content: parts.map(fromBlock), additionalKwargs };
  const { toolCallId, name } = fieldsOf(additionalKwargs);
  return {
    role,
    toolCallId,
    name,
    content: parts.map(({ text, blockType }) => text ?? `[${textOf(blockType)}]`).join("\n"),
  };
}

function fromBlock(block: Fields): Fields {
  const { blockType: type, toolKwargs, data, documentMimetype, title } = block;
  if (type !== "document") return { ...block, type, input: toolKwargs };
  // It holds base64 as bytes, which a client encodes once more.
  const once = Buffer.from(textOf(data), "base64").toString("latin1");
  return { type, title, mediaType: documentMimetype, data: /^[\w+/]+=*$/.test(once) ? once : data };
}

function fromAutoGen({ type, source, content }: Fields): Fields {
  const isUsers = type === "UserMessage" || textOf(source).toLowerCase().startsWith("user");
  const role = isUsers ? "user" : "assistant";
  if (HIDDEN_EVENT.test(textOf(type))) return { role, content: [] };
  if (isObject(content)) return { role, content: JSON.stringify(content) };
  const toPart = (item: unknown): unknown => {
    if (!isObject(item)) return item;
    if ("arguments" in item) return { ...item, type: "tool_call" };
    return "call_id" in item ? { ...item, type: "tool_result" } : { type: "image" };
  };
  return { role, content: listOf(content).map(toPart) };
}
