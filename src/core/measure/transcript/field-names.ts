import type { Fields } from "./piece.ts";

// Each library's name for the same thing. The first that a part has counts. A part is not held to one library's
// names, because libraries wrap each other's: LangChain keeps a provider's parts, and teams write their own.

export const CALL_FIELDS = {
  id: [
    "toolCallId", // The AI SDK
    "callId", // OpenAI's Responses API, in which `id` is the item's own
    "id", // OpenAI's chat API, Anthropic, LangChain, OpenTelemetry
  ],
  tool: [
    "toolName", // The AI SDK
    "name", // All others
  ],
  input: [
    "input", // Anthropic, Bedrock, the AI SDK from 5, OpenAI's custom tools
    "args", // LangChain, the AI SDK 4
    "arguments", // OpenAI, OpenTelemetry, ShareGPT
    "serverToolCall", // OpenTelemetry
  ],
};

export const RESULT_FIELDS = {
  id: [
    "toolCallId", // OpenAI's chat API, the AI SDK, LangChain
    "toolUseId", // Anthropic, Bedrock
    "callId", // OpenAI's Responses API
    "id", // OpenTelemetry
  ],
  tool: CALL_FIELDS.tool,
  output: [
    "output", // OpenAI's Responses API, the AI SDK from 5, LangChain
    "result", // The AI SDK 4
    "response", // OpenTelemetry
    "content", // Anthropic, Bedrock, and any message of a tool
    "serverToolCallResponse", // OpenTelemetry
    "tools", // OpenAI's tool search
  ],
};

/** The tools that OpenAI's Responses API has built in each name their own. */
export const BUILT_IN_FIELDS = {
  id: ["callId", "id"],
  input: ["arguments", "action", "actions", "queries", "code", "operation", "revisedPrompt"],
  output: ["output", "outputs", "results"],
};

export const MESSAGE_FIELDS = {
  speaker: [
    "role",
    "from", // ShareGPT
  ],
  content: [
    "content",
    "contentBlocks", // LangChain
    "value", // ShareGPT
    "text",
  ],
};

export function firstOf(fields: Fields, names: string[]): unknown {
  return names.map((name) => fields[name]).find((value) => value !== undefined);
}
