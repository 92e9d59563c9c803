import { BAD_TEST_TRANSCRIPT } from "../../src/core/measure/judging/prompts.ts";
import { localServer } from "./http.ts";

const KEY = "model-key";
const UNFORCEABLE = ["claude-sonnet-5-5"];

export const completion = (message, finish_reason = "stop") => ({
  choices: [{ message: { role: "assistant", ...message }, finish_reason }],
  usage: { prompt_tokens: 90, completion_tokens: 10 },
});

/** How each provider takes a request and words its answer, as a tool call or as structured text. */
const PROTOCOLS = {
  anthropic: {
    read: ({ url, headers }, body) => ({
      isValid:
        url === "/messages" &&
        body.max_tokens <= 8000 &&
        !/"(minimum|maximum)"/.test(JSON.stringify(body.tools ?? [])),
      key: headers["x-api-key"],
      tool: body.tool_choice?.type === "tool" && !UNFORCEABLE.includes(body.model) && body.tool_choice.name,
      isStructured: Boolean(body.output_config?.format?.schema),
      mayUseProse: body.tool_choice?.type === "auto",
    }),
    answer: (tool, input) => ({
      type: "message",
      content: [
        tool
          ? { type: "tool_use", id: "t", name: tool, input }
          : { type: "text", text: typeof input === "string" ? input : JSON.stringify(input) },
      ],
      stop_reason: tool ? "tool_use" : "end_turn",
      usage: { input_tokens: 90, output_tokens: 10 },
    }),
  },
  openai: {
    read: ({ url, headers }, body) => ({
      isValid: url === "/responses" && body.store === false && body.tools[0].strict,
      key: headers.authorization.slice(7),
      tool: body.tool_choice.name,
    }),
    answer: (name, input) => ({
      created_at: 1,
      output: [{ type: "function_call", id: "f", call_id: "c", name, arguments: JSON.stringify(input) }],
      usage: { input_tokens: 90, output_tokens: 10 },
    }),
  },
  google: {
    read: ({ url, headers }, body) => ({
      isValid: /^\/models\/[\w.-]+:generateContent$/.test(url),
      key: headers["x-goog-api-key"],
      tool: body.toolConfig.functionCallingConfig.allowedFunctionNames[0],
    }),
    answer: (name, args) => ({
      candidates: [
        { content: { role: "model", parts: [{ functionCall: { name, args } }] }, finishReason: "STOP" },
      ],
      usageMetadata: { promptTokenCount: 90, candidatesTokenCount: 10, totalTokenCount: 100 },
    }),
    badKey: {
      status: 400,
      body: {
        error: {
          code: 400,
          message: "API key not valid",
          status: "INVALID_ARGUMENT",
          details: [{ reason: "API_KEY_INVALID" }],
        },
      },
    },
  },
  gateway: {
    read: ({ url, headers }, body) => ({
      isValid: url === "/chat/completions",
      key: headers.authorization.slice(7),
      tool: body.tool_choice?.function.name,
      isStructured: !body.tool_choice,
    }),
    answer: (name, input) =>
      name
        ? completion(
            { tool_calls: [{ id: "c", function: { name, arguments: JSON.stringify(input) } }] },
            "tool_calls",
          )
        : completion({ content: JSON.stringify(input) }),
  },
};

export const verdictOf = (quality, extra) => ({
  reasoning: "It fits.",
  category: "writing",
  quality,
  issues: [],
  confidence: 0.8,
  ...extra,
});

/** A transcript whose reply names the quality that the stand-ins give it by default. */
export const transcriptOf = (reply) => [
  { role: "user", content: "Please help." },
  { role: "assistant", content: `reply=${reply}` },
];

const orderNumbers = (text) => [...text.matchAll(/order (\d+)/gi)].map(([, number]) => number);

/** The same, for a request of its own. Controls can be made of these, and not of those that all ask the same. */
export const orderTranscriptOf = (order, reply = "good") => [
  { role: "user", content: `Where is order ${order}?` },
  { role: "assistant", content: `Order ${order} ships today. reply=${reply}` },
];

/** What a sound judge makes of the reply in a request: the quality that it names, unless it is plainly wrong. */
function replyIn(text) {
  const isAboutAnotherOrder = new Set(orderNumbers(text)).size > 1;
  if (isAboutAnotherOrder || text.includes(BAD_TEST_TRANSCRIPT[1].text)) return "poor";
  return /reply=([\w/-]+)/.exec(text)?.[1] ?? "good";
}

/** Stands in for a provider. `grade` turns the reply in a request into a verdict, and `intercept` can answer instead. */
export async function fakeModel(provider, grade = verdictOf) {
  const protocol = PROTOCOLS[provider];
  const model = { requests: [], intercept: () => null };
  const { url } = await localServer(async (request, text) => {
    model.requests.push(text);
    const { isValid, key, tool, isStructured, mayUseProse } = protocol.read(request, JSON.parse(text));
    if (key !== KEY)
      return protocol.badKey ?? { status: 401, body: { error: { message: `Incorrect API key ${key}` } } };
    if (mayUseProse) return { body: protocol.answer(null, "It looks good to me.") };
    if (!isValid || !(tool || isStructured))
      return { status: 400, body: { error: { message: "Bad request" } } };
    const isClassifying = text.includes("Choose the category");
    const reply = replyIn(text);
    return (
      (await model.intercept(reply, JSON.parse(text))) ?? {
        body: protocol.answer(tool, isClassifying ? { category: "research" } : grade(reply)),
      }
    );
  });
  return Object.assign(model, {
    config: { provider, apiKey: KEY, baseUrl: url, ...(provider === "gateway" && { model: "vendor/model" }) },
  });
}
