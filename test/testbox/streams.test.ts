import { createUIMessageStream, createUIMessageStreamResponse } from "ai";
import { expect, it } from "vitest";
import { readAnswer } from "../../src/testbox/replay/read-answer.ts";

const events = (...list) =>
  list.map((one) => `data: ${typeof one === "string" ? one : JSON.stringify(one)}\n\n`).join("");
const read = (body, path, headers = { "content-type": "text/event-stream" }) => {
  const answer = readAnswer([], { kind: "answered", status: 200, headers, body }, path);
  return answer.kind === "answered" ? answer.transcript[0].content : `(${answer.why})`;
};
const chunk = (delta, finish_reason = null) => ({ choices: [{ index: 0, delta, finish_reason }] });

it.each([
  [
    "Chat Completions",
    [chunk({ role: "assistant" }), chunk({ content: "Hel" }), chunk({ content: "lo" })],
    chunk({}, "stop"),
  ],
  [
    "Responses",
    [
      { type: "response.reasoning_summary_text.delta", delta: "Hm" },
      { type: "response.output_text.delta", delta: "Hello" },
      { type: "response.output_text.done", text: "Hello" },
    ],
    { type: "response.completed", response: { error: null } },
  ],
  [
    "Anthropic",
    [
      { type: "content_block_delta", delta: { type: "thinking_delta", thinking: "Hm" } },
      { type: "content_block_start" },
      { type: "content_block_delta", delta: { type: "text_delta", text: "Hello" } },
    ],
    { type: "message_stop" },
  ],
  [
    "AG-UI",
    [
      { type: "TOOL_CALL_ARGS", delta: "{}" },
      { type: "TEXT_MESSAGE_CONTENT", delta: "Hello" },
    ],
    { type: "RUN_FINISHED" },
  ],
])("a stream of %s needs no path, and is no answer without its end", (_, start, end) => {
  expect(read(events(...start, end))).toBe("Hello");
  expect(read(events(...start))).toBe("(the stream broke off)");
});

it("the AI SDK's own stream is read, and one in which it reports an error is no answer", async () => {
  const streamed = (afterText) => {
    const execute = ({ writer }) => {
      for (const [id, delta] of Object.entries(["Looking.", "Found."])) {
        writer.write({ type: "text-start", id });
        writer.write({ type: "text-delta", id, delta });
        writer.write({ type: "text-end", id });
      }
      afterText();
    };
    return createUIMessageStreamResponse({ stream: createUIMessageStream({ execute }) }).text();
  };
  expect(read(await streamed(() => {}))).toBe("Looking.\n\nFound.");
  expect(read(await streamed(() => JSON.parse("")))).toBe("(the stream reported an error)");
});

it("a service's own stream or response is read by its path", () => {
  const tokens = [
    { type: "token", content: "Hel" },
    { type: "token", content: "lo" },
    { type: "message", content: { text: "Hello" } },
  ];
  expect(read(events(...tokens, "[DONE]"), "content")).toBe("Hello");
  for (const type of ["chunk", "text-delta"])
    expect(read(events({ type, text: "Hello" }, { type: "done" }), "text")).toBe("Hello");
  expect(read(events(...tokens))).toContain("Give its path as answer");
  expect(read(events(...tokens, { type: "error", content: "Internal error" }), "content")).toContain(
    "reported an error",
  );
  expect(read(`${events(...tokens)}data: {"type":"tok`, "content")).toContain("broke off");
  expect(
    read('{"m":{"c":"Hel"}}\n{"m":{"c":"lo"}}\n', "m.c", { "content-type": "application/x-ndjson" }),
  ).toBe("Hello");
  expect(read('{"output":[{"text":"Hi"},{"text":"Hello"}]}', "output[-1].text", {})).toBe("Hello");
  expect(read('{"output":[]}', "output[-1].text", {})).toBe("(the response has no reply at output[-1].text)");
});
