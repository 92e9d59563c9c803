import { readAttachment, readCitations } from "./attachments.ts";
import { firstOf, MESSAGE_FIELDS } from "./field-names.ts";
import {
  type Fields,
  fieldsOf,
  isObject,
  listOf,
  type Piece,
  quoteName,
  textOf,
  textPieces,
  UnknownShape,
} from "./piece.ts";
import { readPart } from "./read-part.ts";
import { readCall, readInvocation, readResult } from "./read-tool-part.ts";
import { parseToolText } from "./tool-data.ts";

const NAMES_OF_ROLES = {
  system: ["system", "developer"],
  user: ["user", "human"],
  assistant: ["assistant", "ai", "model", "gpt"],
  tool: ["tool", "function", "observation", "function_response"],
};

export type MessageRole = keyof typeof NAMES_OF_ROLES;

export interface Turn {
  role: MessageRole;
  pieces: Piece[];
}

/** A message with no other field is an empty one, which is how `content: undefined` arrives. */
const LABEL_FIELDS = ["role", "from", "type", "id", "name", "toolCallId", "status", "annotations"];

/** Any other message has at least one of these. */
const CONTENT_FIELDS = [
  "content",
  "content_blocks",
  "parts",
  "value",
  "text",
  "tool_calls",
  "toolCalls",
  "toolInvocations",
  "function_call",
  "refusal",
  "audio",
  "error",
];

const RESULT_TYPE = /^tool[-_](?:result|error|call_response|approval-response)$/;
const RESULT_KEYS = ["functionResponse", "function_response", "toolResult", "tool_result"];

/** Reads one message, in any library's shape. Any field that is not named here, such as the model, is dropped. */
export function readMessage(given: unknown): Turn {
  const whole = unwrap(given);
  const message = fieldsOf(whole);
  const speaker = firstOf(message, MESSAGE_FIELDS.speaker);
  // ShareGPT has a call as a speaker of its own.
  if (speaker === "function_call")
    return {
      role: "assistant",
      pieces: listOf(parseToolText(message.value)).map((call) =>
        readCall(isObject(call) ? fieldsOf(call) : { input: call }),
      ),
    };
  const role = roleNamed(speaker ?? message.type);
  if (!role) {
    if (speaker !== undefined) throw new UnknownShape(`has the unknown role${quoteName(speaker)}`);
    if (message.type === undefined) throw new UnknownShape("has no role");
    // OpenAI's Responses API has calls and their outputs beside the messages.
    return { role: "assistant", pieces: readPart(whole) };
  }
  const isEmpty = Object.keys(message).every((field) => LABEL_FIELDS.includes(field));
  if (!isEmpty && !CONTENT_FIELDS.some((field) => field in whole)) throw new UnknownShape("has no content");
  // The AI SDK 4 has both, and only the parts are complete.
  const content = listOf(message.parts).length > 0 ? message.parts : firstOf(message, MESSAGE_FIELDS.content);
  return {
    role,
    pieces: role === "tool" ? readToolMessage(message, content) : readSpokenMessage(message, content),
  };
}

/** LangChain also writes a message as a pair, as a class with its arguments, or as a type with its data. */
function unwrap(given: unknown): Fields {
  if (Array.isArray(given) && given.length === 2 && typeof given[0] === "string")
    return { role: given[0], content: given[1] };
  if (!isObject(given)) throw new UnknownShape("is not an object");
  if (given.lc && isObject(given.kwargs)) return { ...given.kwargs, type: listOf(given.id).at(-1) };
  if (given.role === undefined && isObject(given.data) && roleNamed(given.type))
    return { ...given.data, type: given.type };
  return given;
}

function roleNamed(given: unknown): MessageRole | undefined {
  const name = textOf(given)
    .toLowerCase()
    .replace(/message(?:chunk)?$/, "");
  return (Object.keys(NAMES_OF_ROLES) as MessageRole[]).find((role) => NAMES_OF_ROLES[role].includes(name));
}

/** Its content is either results that name their own calls, or the one tool's output. */
function readToolMessage(message: Fields, content: unknown): Piece[] {
  const hasResults = Array.isArray(content) ? content.some(isResult) : isResult(content);
  if (hasResults) return listOf(content).flatMap(readPart);
  const { toolCallId, name, error, status, isError } = message;
  return [readResult({ toolCallId, name, content, error, status, isError })];
}

/** It is asked of every row of a tool's output, so it copies nothing. */
function isResult(part: unknown): boolean {
  if (!isObject(part)) return false;
  return RESULT_TYPE.test(textOf(part.type)) || RESULT_KEYS.some((field) => part[field]);
}

function readSpokenMessage(message: Fields, content: unknown): Piece[] {
  const extra = fieldsOf(message.additionalKwargs);
  const said = [
    ...listOf(content).flatMap(readPart),
    ...textPieces(message.refusal ?? extra.refusal ?? fieldsOf(message.audio).transcript),
    ...readCitations(
      listOf(message.annotations).filter((annotation) => "urlCitation" in fieldsOf(annotation)),
    ),
    ...listOf(message.experimentalAttachments).flatMap((file) => readAttachment("file", fieldsOf(file))),
  ];
  // LangChain and the AI SDK 4 repeat the calls that are in the content.
  const saidIds = new Set(said.flatMap((piece) => (piece.kind === "call" ? [piece.id] : [])));
  const isNew = (piece: Piece): boolean => piece.kind === "text" || !saidIds.has(piece.id);
  const invoked = listOf(message.toolInvocations).flatMap((invocation) =>
    readInvocation(fieldsOf(invocation)),
  );
  const called = callsBeside(message, extra).map((call) => readCall(fieldsOf(call)));
  return [...invoked.filter(isNew), ...said, ...called.filter(isNew)];
}

/** LangChain's `additional_kwargs` has the provider's own copy of the calls, which counts only if there is no other. */
function callsBeside(message: Fields, extra: Fields): unknown[] {
  const calls = [message.toolCalls, message.invalidToolCalls, message.functionCall].flatMap(listOf);
  return calls.length > 0 ? calls : [extra.toolCalls, extra.functionCall].flatMap(listOf);
}
