import { createAnthropic } from "@ai-sdk/anthropic";
import { createGoogleGenerativeAI } from "@ai-sdk/google";
import { createOpenAI } from "@ai-sdk/openai";
import { createOpenAICompatible } from "@ai-sdk/openai-compatible";
import {
  generateText,
  type LanguageModel,
  NoObjectGeneratedError,
  Output,
  ToolChoiceViolationError,
  tool,
} from "ai";
import { z } from "zod";
import type { Prompt } from "../../core/measure/judging/prompts.ts";
import type { ProviderAccess } from "./config.ts";
import type { RequestForm } from "./request-form.ts";

// The SDK would print its warnings into the server's JSON log.
globalThis.AI_SDK_LOG_WARNINGS = false;

/** Room for a model that thinks before it answers. */
const MAX_OUTPUT_TOKENS = 4000;

export interface Question<Value> extends Prompt {
  toolName: string;
  /** What the provider is told to hold the model to. */
  schema: z.ZodType;
  /** What is accepted, which can be more: not every provider enforces a schema. */
  accepted: z.ZodType<Value>;
}

export interface ModelReply {
  /** A tool's arguments, or text. It has not been checked against the schema. */
  answer: unknown;
  /** Why it stopped, such as `stop`, `length` or `content-filter`. */
  finishReason: string | undefined;
  /** It was told to call the tool, and did not. */
  ignoredTool?: boolean;
  tokens?: number;
}

function modelOf(
  { provider, apiKey, baseUrl: baseURL }: ProviderAccess,
  id: string,
  form: RequestForm,
): LanguageModel {
  switch (provider) {
    case "anthropic":
      return createAnthropic({ apiKey, baseURL })(id);
    case "openai":
      return createOpenAI({ apiKey, baseURL })(id);
    case "google":
      return createGoogleGenerativeAI({ apiKey, baseURL })(id);
    case "gateway":
      return createOpenAICompatible({
        name: "gateway",
        apiKey,
        baseURL: baseURL ?? "",
        supportsStructuredOutputs: true,
        transformRequestBody: form.limitsCompletionTokens ? renameTokenLimit : undefined,
      })(id);
  }
}

function renameTokenLimit({ max_tokens, ...body }: Record<string, unknown>): Record<string, unknown> {
  return { ...body, max_completion_tokens: max_tokens };
}

/** Makes one request. It throws the SDK's error if the provider gives no reply. */
export async function callModel(
  { access, id, form }: { access: ProviderAccess; id: string; form: RequestForm },
  { toolName, schema, system, prompt }: Question<unknown>,
  abortSignal: AbortSignal,
): Promise<ModelReply> {
  const request = {
    model: modelOf(access, id, form),
    system,
    prompt,
    abortSignal,
    maxRetries: 0,
    maxOutputTokens: MAX_OUTPUT_TOKENS,
    // OpenAI keeps requests unless it is told not to.
    providerOptions: { openai: { store: false } },
  };
  try {
    if (form.constraint === "tool") {
      const tools = { [toolName]: tool({ inputSchema: schema, strict: true }) };
      const { toolCalls, finishReason, usage } = await generateText({
        ...request,
        tools,
        toolChoice: { type: "tool", toolName },
      });
      return { answer: toolCalls[0]?.input, finishReason, tokens: usage.totalTokens };
    }
    const inPrompt = `${system}\n\nAnswer with one JSON object in this schema, and nothing else:\n${JSON.stringify(z.toJSONSchema(schema))}`;
    const constraint =
      form.constraint === "schema"
        ? { output: Output.object({ name: toolName, schema }) }
        : { system: inPrompt };
    const { text, finishReason, usage } = await generateText({ ...request, ...constraint });
    return { answer: text, finishReason, tokens: usage.totalTokens };
  } catch (error) {
    if (NoObjectGeneratedError.isInstance(error))
      return { answer: error.text, finishReason: error.finishReason, tokens: error.usage?.totalTokens };
    if (!ToolChoiceViolationError.isInstance(error)) throw error;
    const text = error.content.flatMap((part) => (part.type === "text" ? part.text : [])).join("");
    return { answer: text, finishReason: error.finishReason, ignoredTool: true };
  }
}
