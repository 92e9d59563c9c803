import { isAttachment, readAttachment, readCitations } from "./attachments.ts";
import {
  type Fields,
  fieldsOf,
  isObject,
  listOf,
  type Piece,
  quoteName,
  remark,
  textPieces,
  UnknownShape,
} from "./piece.ts";
import { readToolPart } from "./read-tool-part.ts";

/** The model's thinking, and a library's own bookkeeping. The user saw neither. */
const HIDDEN_TYPE =
  /^(?:(?:redacted[_-])?(?:thinking|reasoning)(?:_content|_text|-file)?|step-start|data-.+|mcp_list_tools|tool_reference|tool-approval-request)$/;
const HIDDEN_KEYS = ["reasoningContent", "cachePoint", "thoughtSignature"];

/** One part of a message's content. */
export function readPart(given: unknown): Piece[] {
  if (typeof given === "string") return textPieces(given);
  if (!isObject(given)) throw new UnknownShape("has a part that is neither a text nor an object");
  const part = fieldsOf(given);
  const pieces = typeof part.type === "string" ? readTypedPart(part.type, part) : readKeyedPart(part);
  if (!pieces)
    throw new UnknownShape(`has a part of the unknown type${quoteName(part.type ?? Object.keys(part)[0])}`);
  return pieces;
}

function readTypedPart(type: string, part: Fields): Piece[] | null {
  if (HIDDEN_TYPE.test(type)) return [];
  if (isAttachment(type)) return readAttachment(type, part);
  switch (type) {
    case "text":
    case "input_text":
    case "output_text":
      // OpenTelemetry calls it `content`.
      return [...textPieces(part.text ?? part.content), ...readCitations(part.citations ?? part.annotations)];
    case "refusal":
      return textPieces(part.refusal);
    case "search_result":
      return readSearchResult(part);
    case "source":
    case "source-url":
    case "source-document":
      return readCitations(part.source ?? part);
    case "reference":
      return [remark("source")];
    case "compaction":
    case "item_reference":
      return [remark("earlier turns, left out by the agent", part.content)];
    case "non_standard":
      return readPart(part.value);
    default:
      return readToolPart(type, part);
  }
}

/** Gemini's and Bedrock's parts have no type. The key says what each is. */
function readKeyedPart(part: Fields): Piece[] | null {
  if (part.thought === true) return [];
  for (const [key, value] of Object.entries(part)) {
    const pieces = readValueUnder(key, value);
    if (pieces) return pieces;
  }
  return HIDDEN_KEYS.some((key) => key in part) ? [] : null;
}

function readValueUnder(key: string, value: unknown): Piece[] | null {
  const inner = fieldsOf(value);
  switch (key) {
    case "text":
      return textPieces(value);
    case "inlineData":
    case "fileData":
    case "image":
    case "audio":
    case "video":
    case "document":
      return readAttachment(key, inner);
    case "functionCall":
      return [{ kind: "call", id: inner.id, tool: inner.name, input: inner.args }];
    case "functionResponse":
      return [{ kind: "result", id: inner.id, tool: inner.name, output: inner.response }];
    case "executableCode":
      return [{ kind: "call", id: inner.id, tool: "code_execution", input: inner.code }];
    case "codeExecutionResult":
      return [
        {
          kind: "result",
          id: inner.id,
          tool: "code_execution",
          output: { outcome: inner.outcome, output: inner.output },
        },
      ];
    case "toolUse":
      return readToolPart("tool_use", { ...inner, id: inner.toolUseId });
    case "toolResult":
      return readToolPart("tool_result", inner);
    case "guardContent":
      return inner.text ? readPart(inner.text) : [remark("image")];
    case "citationsContent":
      return [...listOf(inner.content).flatMap(readPart), ...readCitations(inner.citations)];
    case "searchResult":
      return readSearchResult(inner);
    default:
      return null;
  }
}

function readSearchResult({ title, source, content }: Fields): Piece[] {
  return [remark("source", title, source), ...listOf(content).flatMap(readPart)];
}
