import { toJson } from "./json.ts";
import { asReply, fieldsOf, firstChoice, type ReadReply } from "./reply-text.ts";

/** More than the judges are ever sent. */
const KEPT_CHARACTERS = 400_000;

/** What one chunk adds to a reply. */
interface Piece {
  text?: unknown;
  /** A name begins a tool call, and `input` adds to the newest one's. */
  calls?: { name?: unknown; input?: unknown }[];
  /** Some SDKs do not throw when the stream breaks. */
  error?: unknown;
}

/** Gathers a stream into one message. */
export interface StreamText {
  /** Returns the error that the chunk reports, if any. */
  add(chunk: unknown): unknown;
  /** Its characters, and one more for each chunk. */
  size(): number;
  reply(): ReadReply;
}

export function gatherText(): StreamText {
  const decoder = new TextDecoder();
  const calls: { type: "function"; function: { name: string; arguments: string } }[] = [];
  let content = "";
  let size = 0;
  let isUnderstood = false;

  const kept = (value: unknown): string => {
    if (typeof value !== "string") return "";
    size += value.length;
    return size - value.length < KEPT_CHARACTERS ? value : "";
  };

  return {
    add(chunk: unknown): unknown {
      size++;
      const piece =
        chunk instanceof Uint8Array ? { text: decoder.decode(chunk, { stream: true }) } : pieceOf(chunk);
      if (!piece) return undefined;
      isUnderstood = true;
      content += kept(piece.text);
      for (const call of piece.calls ?? []) {
        const name = kept(call.name);
        if (name) calls.push({ type: "function", function: { name, arguments: "" } });
        const newest = calls.at(-1);
        if (newest) newest.function.arguments += kept(call.input);
      }
      return piece.error;
    },
    size: () => size,
    reply(): ReadReply {
      if (size > 0 && !isUnderstood) return { kind: "unread" };
      return asReply([{ role: "assistant", content, ...(calls.length > 0 && { tool_calls: calls }) }]);
    },
  };
}

/** Null for a chunk of no known shape, and for an event that holds reasoning or repeats the text. */
function pieceOf(chunk: unknown): Piece | null {
  if (typeof chunk === "string") return { text: chunk };
  const fields = fieldsOf(chunk);
  if (Array.isArray(fields.choices)) return pieceOfChoice(fieldsOf(firstChoice(chunk).delta));
  switch (fields.type) {
    // Anthropic
    case "message_start":
      return {};
    case "content_block_start":
      return { calls: [{ name: fieldsOf(fields.content_block).name }] };
    case "content_block_delta":
      return { text: fieldsOf(fields.delta).text, calls: [{ input: fieldsOf(fields.delta).partial_json }] };
    // OpenAI's Responses
    case "response.created":
      return {};
    case "response.output_text.delta":
    case "response.refusal.delta":
      return { text: fields.delta };
    case "response.completed":
      return { calls: callsIn(fieldsOf(fields.response).output) };
    case "response.failed":
      return { error: fieldsOf(fields.response).error ?? "the response failed" };
    // The AI SDK
    case "start":
      return {};
    case "text-delta":
      return { text: fields.text ?? fields.delta };
    case "tool-call":
    case "tool-input-available":
      return { calls: [{ name: fields.toolName, input: toJson(fields.input) }] };
    case "error":
      return { error: fields.error ?? fields.errorText ?? chunk };
    // LangChain's chunks, and others that are only a text
    case "ai":
    case undefined:
      return pieceOfText(fields);
    default:
      return null;
  }
}

/** Of a list of items, some of which have a name and arguments. */
function callsIn(items: unknown): Piece["calls"] {
  return [items].flat().map((item) => ({ name: fieldsOf(item).name, input: fieldsOf(item).arguments }));
}

function pieceOfChoice({ content, refusal, tool_calls }: Record<string, unknown>): Piece {
  const called = [tool_calls].flat().map((call) => fieldsOf(call).function);
  return { text: content || refusal, calls: callsIn(called) };
}

function pieceOfText({ text, content, tool_call_chunks }: Record<string, unknown>): Piece | null {
  const said = [text, content].find((one) => typeof one === "string");
  const called = Array.isArray(tool_call_chunks) ? tool_call_chunks.map(fieldsOf) : [];
  return said === undefined
    ? null
    : { text: said, calls: called.map(({ name, args }) => ({ name, input: args })) };
}
