import { BUILT_IN_FIELDS, CALL_FIELDS, firstOf, RESULT_FIELDS } from "./field-names.ts";
import { type Fields, fieldsOf, type Piece, type ToolCall, type ToolResult, textOf } from "./piece.ts";

const CALL_TYPE =
  /^(?:(?:server_|mcp_)?tool_use|(?:server_|invalid_|custom_)?tool_call(?:_chunk)?|tool-call|function_call|mcp_approval_request)$/;
const RESULT_TYPE =
  /(?:^|_)tool_result$|_call_(?:output|response|result)$|^tool-(?:result|error)$|^tool_search_output$/;
/** The tools that OpenAI's Responses API has built in, such as `web_search_call`. */
const BUILT_IN_CALL_TYPE = /^(\w+)_call$/;

/** A tool's call, its result, or both. Null if the part is none of these. */
export function readToolPart(type: string, part: Fields): Piece[] | null {
  if (CALL_TYPE.test(type)) return [readCall(part)];
  if (RESULT_TYPE.test(type)) return [readResult(part)];
  if (type === "tool-approval-response" || type === "mcp_approval_response") {
    const isApproved = part.approved ?? part.approve;
    return [{ kind: "text", text: `[the user ${isApproved ? "approved" : "denied"} a tool call]` }];
  }
  if (type === "tool-invocation") return readInvocation(fieldsOf(part.toolInvocation));
  if (type === "dynamic-tool") return readInvocation(part);
  if (type.startsWith("tool-") && "toolCallId" in part)
    return readInvocation({ ...part, toolName: type.slice("tool-".length) });
  const builtIn = BUILT_IN_CALL_TYPE.exec(type)?.[1];
  return builtIn ? readBuiltInCall(builtIn, part) : null;
}

/** OpenAI's chat API keeps the name and the arguments one level down. */
export function readCall(given: Fields): ToolCall {
  const part = { ...given, ...fieldsOf(given.function), ...fieldsOf(given.custom) };
  return {
    kind: "call",
    id: firstOf(part, CALL_FIELDS.id),
    tool: firstOf(part, CALL_FIELDS.tool),
    input: firstOf(part, CALL_FIELDS.input),
  };
}

export function readResult(part: Fields): ToolResult {
  const id = firstOf(part, RESULT_FIELDS.id);
  const given = firstOf(part, RESULT_FIELDS.output);
  const { output, isFailure } =
    part.type === "tool-result" ? unwrapOutput(given) : { output: given, isFailure: false };
  const result = { kind: "result", id, tool: firstOf(part, RESULT_FIELDS.tool) } as const;
  if (part.error) return { ...result, output: output || undefined, error: part.error };
  const hasFailed = isFailure || part.isError === true || part.status === "error" || part.status === "failed";
  return hasFailed ? { ...result, error: output ?? "it failed" } : { ...result, output };
}

/** From its version 5, the AI SDK wraps an output as `{ type, value }`. */
function unwrapOutput(output: unknown): { output: unknown; isFailure: boolean } {
  const { type, value, reason } = fieldsOf(output);
  if (type === "execution-denied") return { output: reason ?? "the user denied it", isFailure: true };
  const isWrapped = /^(?:error-)?(?:text|json|content)$/.test(textOf(type)) && "value" in Object(output);
  return isWrapped
    ? { output: value, isFailure: textOf(type).startsWith("error-") }
    : { output, isFailure: false };
}

/** The AI SDK's UI messages keep a call and its result in one object. */
export function readInvocation(invocation: Fields): Piece[] {
  const { state, toolCallId: id, result, output, errorText, rawInput } = invocation;
  const call = readCall({ input: invocation.args ?? rawInput, ...invocation });
  if (state === "output-error") return [call, { kind: "result", id, error: errorText ?? "it failed" }];
  if (state === "output-denied") return [call, { kind: "result", id, error: "the user denied it" }];
  const hasResult = state === "result" || state === "output-available";
  return hasResult ? [call, { kind: "result", id, output: result ?? output }] : [call];
}

function readBuiltInCall(name: string, item: Fields): Piece[] {
  const id = firstOf(item, BUILT_IN_FIELDS.id);
  const input = firstOf(item, BUILT_IN_FIELDS.input);
  const call: ToolCall = { kind: "call", id, tool: item.name ?? name, input };
  const output =
    name === "image_generation" && item.result ? "[image]" : firstOf(item, BUILT_IN_FIELDS.output);
  const isAnswered = output !== undefined || item.error !== undefined || item.status === "failed";
  return isAnswered ? [call, readResult({ id, output, error: item.error, status: item.status })] : [call];
}
