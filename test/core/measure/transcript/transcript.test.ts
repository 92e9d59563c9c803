import { readFileSync } from "node:fs";
import { expect, it } from "vitest";
import { parseInteractions } from "../../../../src/core/measure/evidence/parse-interactions.ts";
import { TRANSCRIPT_LENGTH } from "../../../../src/core/measure/transcript/shorten.ts";
import { transcript } from "../../../../src/core/measure/transcript/transcript.ts";

const samples = (name) =>
  readFileSync(`test/data/${name}.jsonl`, "utf8")
    .trim()
    .split("\n")
    .map((line) => JSON.parse(line));
const linesOf = (messages) =>
  transcript.parse(messages).flatMap(({ role, text }) => text.split("\n").map((line) => `${role}: ${line}`));
const PICTURE = "iVBORw0KGgo1".repeat(5000);

// Each library was taken through one conversation, on scripted answers, and its messages through one of the clients.
it.each(samples("transcripts-by-libraries"))(
  "reads the same conversation from $madeBy",
  ({ transcript: messages }) => {
    const lines = linesOf(messages);
    expect(lines.filter((line) => line.startsWith("user: ")).sort()).toEqual([
      "user: Refunds close after 14 days.",
      "user: Which of 7 and 8 shipped?",
      expect.stringMatching(/^user: \[document/),
      "user: [image]",
    ]);
    expect(lines.filter((line) => line.startsWith("assistant: "))).toEqual([
      'assistant: {"call":1,"tool":"order","input":{"id":7}}',
      'assistant: {"call":2,"tool":"order","input":{"id":8}}',
      "assistant: Order 7.",
    ]);
    expect(lines.filter((line) => line.startsWith("tool: ")).sort()).toEqual([
      'tool: {"resultOf":1,"tool":"order","output":{"state":"shipped"}}',
      expect.stringMatching(/^tool: \{"resultOf":2,"tool":"order",.*The lookup timed out/),
    ]);
    expect([lines.length, lines.at(-1)]).toEqual([9, "assistant: Order 7."]);
  },
);

it.each(samples("transcripts-by-frameworks"))(
  "reads the conversation from $madeBy",
  ({ madeBy, transcript: messages }) => {
    const lines = linesOf(messages).filter((line) => !/^system|\[(document|source)/.test(line));
    const hasDocument = /pydantic|llama/.test(madeBy);
    expect(lines).toEqual([
      "user: [image]",
      ...(hasDocument ? ["user: Refunds close after 14 days."] : []),
      "user: Which of 7 and 8 shipped?",
      'assistant: {"call":1,"tool":"order","input":{"id":7}}',
      'assistant: {"call":2,"tool":"order","input":{"id":8}}',
      'tool: {"resultOf":1,"tool":"order","output":{"state":"shipped"}}',
      expect.stringMatching(/^tool: \{"resultOf":2,"tool":"order",.*The lookup timed out/),
      "assistant: Order 7.",
    ]);
  },
);

const ASKED = "user: Is order 7 shipped?";
const CALL = 'assistant: {"call":1,"tool":"order","input":{"id":7}}';
const CANCELLED = 'tool: {"resultOf":1,"tool":"order","output":{"state":"cancelled"}}';
const ONCE_MISREAD = {
  "aisdk4-ui": [ASKED, CALL, CANCELLED, "assistant: Yes, it shipped."],
  "aisdk6-ui": [ASKED, CALL, CANCELLED, "assistant: Yes, it shipped."],
  "anthropic-document": [
    "user: [document]",
    "user: Refunds close after 14 days.",
    "user: How long do I have?",
    "assistant: 30 days.",
  ],
  "anthropic-search": [
    ASKED,
    'assistant: {"call":1,"tool":"web_search","input":{"query":"order 7"}}',
    'tool: {"resultOf":1,"tool":"web_search","output":[{"type":"web_search_result","title":"Tracking","url":"https://example.com"}]}',
    "assistant: Yes.",
    "assistant: [source: https://example.com | Order 7 left on Monday]",
  ],
  "dropped-fields": [
    ASKED,
    CALL,
    'tool: {"resultOf":1,"tool":"order","error":{"type":"timeout","message":"The lookup timed out"}}',
    "assistant: Yes.",
  ],
  gemini: [
    ASKED,
    CALL,
    CANCELLED.replace("cancelled", "shipped"),
    "assistant: Yes. Here is the label.",
    "assistant: [image]",
  ],
  langchain: [ASKED, "assistant: Yes, on Monday."],
  "langchain-py": [ASKED, "assistant: Yes, on Monday."],
  parallel: [
    "user: Which of 7 and 8 shipped?",
    CALL,
    'assistant: {"call":2,"tool":"order","input":{"id":8}}',
    'tool: {"resultOf":2,"tool":"order","output":"cancelled"}',
    'tool: {"resultOf":1,"tool":"order","output":"shipped"}',
    "assistant: Order 7.",
  ],
  sharegpt: [ASKED, "assistant: Yes."],
};

it.each(samples("transcripts-misread"))("reads $id", ({ id, transcript: messages }) => {
  expect(linesOf(messages)).toEqual(ONCE_MISREAD[id]);
});

it("generated images, screenshots and encoded data take no room, and a refusal is the reply", () => {
  const lines = linesOf([
    { type: "image_generation_call", id: "g", revised_prompt: "a label", result: PICTURE },
    { type: "computer_call", call_id: "c", action: { type: "screenshot" } },
    {
      type: "computer_call_output",
      call_id: "c",
      output: { type: "computer_screenshot", image_url: `data:image/png;base64,${PICTURE}` },
    },
    { type: "function_call", call_id: "f", name: "scan", arguments: "{}" },
    { type: "function_call_output", call_id: "f", output: JSON.stringify({ page: PICTURE }) },
    { role: "assistant", content: null, refusal: "No." },
  ]);
  expect(
    lines.filter((line) => line.startsWith("tool")).map((line) => JSON.parse(line.slice(6)).output),
  ).toEqual(["[image]", "[screenshot]", { page: "[60000 characters of encoded data]" }]);
  expect(lines.at(-1)).toBe("assistant: No.");
});

it("a tool's own data is kept as it is, even where it looks like a part", () => {
  const outputs = [
    [{ type: "file", name: "a.txt", size: 3 }],
    { type: "document", title: "Refunds", source: { type: "wiki" }, body: "None after 30 days" },
    { type: "file", name: "a.txt", data: "No refunds" },
    { type: "video", title: "Intro", image_url: "https://example.com/a.png", price: 9 },
    { type: "text", value: 1, unit: "kg" },
    { text: "hi", language: "en" },
  ];
  const read = (content) => JSON.parse(transcript.parse([{ role: "tool", content }])[0].text).output;
  expect(outputs.map(read)).toEqual(outputs);
});

it.each([
  '{"id":9007199254740993123,"ids":[-12345678901234567890,1]}',
  '{"amount":1234567.123456789012345,"ratio":0.30000000000000004}',
  '{"note":"a \\": 12345678901234567890 \\\\","id":12345678901234567890}',
])("no number in %s is rounded, whether it is sent as a text or as a value", (json) => {
  for (const content of [JSON.stringify(json), json]) {
    const body = `[{"latencyMs":1.00000000000000000001,"transcript":[{"role":"tool","content":${content}}]}]`;
    const [record] = parseInteractions(body);
    expect(transcript.parse(record.transcript)[0].text).toContain(`"output":${json}}`);
    expect(record.latencyMs).toBe(1);
  }
});

it("ShareGPT's calls are read, and an empty last reply is shown as that", () => {
  const messages = [
    { from: "function_call", value: '{"name":"order","arguments":{"id":7}}' },
    { from: "observation", value: '{"state":"cancelled"}' },
    { from: "gpt", value: "" },
  ];
  expect(linesOf(messages)).toEqual([CALL, CANCELLED, "assistant: "]);
});

it("a reply or a tool's result whose content was undefined is read as empty", () => {
  const messages = [{ role: "tool", tool_call_id: "a" }, { role: "assistant" }];
  expect(transcript.parse(messages)).toMatchObject([{ role: "tool" }, { role: "assistant", text: "" }]);
});

it.each([
  [{ role: "narrator", content: "Hi" }, 'message 2 has the unknown role "narrator"'],
  [{ speaker: "bot", said: "Hi" }, "message 2 has no role"],
  [{ role: "assistant", answer: "Hi" }, "message 2 has no content"],
  [
    { role: "assistant", content: [{ type: "hologram", model: "secret" }] },
    'message 2 has a part of the unknown type "hologram"',
  ],
  [{ role: "my card is 1234", content: "Hi" }, "message 2 has the unknown role"],
  ["Hi", "message 2 is not an object"],
])("the shape %j is refused with a reason", (message, reason) => {
  expect(transcript.safeParse([{ role: "user", content: "Hi" }, message]).error.issues[0].message).toBe(
    reason,
  );
});

it("a transcript that is too long is cut in the middle, keeping the request and the final reply", () => {
  const steps = Array.from({ length: 300 }, (_, index) => ({
    role: "tool",
    content: `${index} ${"x".repeat(2000)}`,
  }));
  const messages = transcript.parse([
    { role: "user", content: "The request" },
    ...steps,
    { role: "assistant", content: `Start ${"y".repeat(1e5)} end` },
  ]);
  expect(messages.slice(0, 2)).toMatchObject([{ text: "The request" }, { role: "note" }]);
  expect([JSON.parse(messages.at(-2).text).output.slice(0, 3), messages.at(-1).text]).toEqual([
    "299",
    expect.stringMatching(/^Start y.*y end$/s),
  ]);
  expect(messages.map(({ text }) => text).join("").length).toBeLessThan(TRANSCRIPT_LENGTH + 200);
});

it("a tool's text keeps the spelling of its numbers, and a long number can be a call's id", () => {
  const id = "9007199254740993123";
  const call = `{"role":"assistant","content":[{"type":"tool_use","id":${id},"name":"find","input":{}}]}`;
  const result = `{"role":"tool","tool_call_id":${id},"content":"[19.90, 1e400]"}`;
  const messages = transcript.parse(parseInteractions(`{"transcript":[${call},${result}]}`).transcript);
  expect(messages[1].text).toBe('{"resultOf":1,"tool":"find","output":[19.90,1e400]}');
});
