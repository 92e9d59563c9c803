import { readFileSync } from "node:fs";
import { pathToFileURL } from "node:url";
import fc from "fast-check";
import { expect, it } from "vitest";
import { TRANSCRIPT_LENGTH } from "../../../../src/core/measure/transcript/shorten.ts";
import { transcript } from "../../../../src/core/measure/transcript/transcript.ts";
import { launch } from "../../../support/cli.ts";
import { oddJson, withOddField } from "../../../support/odd-json.ts";

const WORDS = "type text json value source bytes image document file data mediaType content name".split(" ");
const ASKED = { role: "user", content: "Which orders shipped?" };
const REPLY = { role: "assistant", content: "All of them." };
const times = (count, make) => Array.from({ length: count }, (_, index) => make(index));
const called = (name, input) => ({
  role: "assistant",
  content: [{ type: "tool_use", id: "1", name, input }],
});

it("a tool's arguments may have a key named toString", () => {
  const input = { type: { name: "Money", toString: "string" } };
  expect(transcript.parse([called("define", input)])).toEqual([
    { role: "assistant", text: JSON.stringify({ call: 1, tool: "define", input }) },
  ]);
});

it("whatever JSON a tool takes or gives, its transcript is read", () => {
  const isRead = (data) => {
    const messages = transcript.parse([
      called("define", data),
      { role: "user", content: [{ type: "tool_result", tool_use_id: "1", content: data }] },
      { role: "tool", content: [{ type: "tool-result", toolCallId: "1", output: data }] },
      { role: "tool", tool_call_id: "1", content: JSON.stringify(data) },
    ]);
    expect(messages.map(({ text }) => JSON.parse(text).tool)).toEqual(Array(4).fill("define"));
  };
  fc.assert(fc.property(oddJson(WORDS), isRead), { seed: 1, numRuns: 2000 });
});

it("with any value in any field of any library's messages, a transcript is read or its fault is named", () => {
  const samples = readFileSync("test/data/transcripts-by-libraries.jsonl", "utf8")
    .trim()
    .split("\n")
    .map((line) => withOddField(JSON.parse(line).transcript, WORDS));
  const hasNamedFault = (messages) => {
    expect(transcript.safeParse(messages).error?.issues[0].message ?? "must").toMatch(/^(message \d+ |must)/);
  };
  fc.assert(fc.property(fc.oneof(...samples), hasNamedFault), { seed: 1, numRuns: 3000 });
});

it("a reader's own fault is an issue, and quotes nothing", () => {
  const message = {
    get role() {
      throw new Error("my card is 1234");
    },
  };
  expect(transcript.safeParse([message]).error.issues[0].message).toBe("has a value that cannot be read");
});

it("of a tool's 100,000 rows, only the first and the last are written", () => {
  let written = 0;
  const rows = times(100_000, (id) => ({ id }));
  // Telling an attachment from data is the first step of writing a row.
  for (const row of rows) Object.defineProperty(row, "image", { get: () => void written++ });
  const [, { text }] = transcript.parse([ASKED, { role: "tool", content: rows }, REPLY]);
  expect(text).toMatch(/"output":\[\{"id":0\},.*left out here.*,\{"id":99999\}\]\}$/s);
  expect(written).toBeGreaterThan(1000);
  expect(written).toBeLessThan(10_000);
});

it("huge JSON in a string is cut as a text, and not parsed", () => {
  const [{ text }] = transcript.parse([{ role: "tool", content: `[${times(1_000_000, () => "{}")}]` }]);
  expect(text).toMatch(/"output":"\[\{\},.*left out here.*,\{\}\]"\}$/s);
  expect(text.length).toBeLessThan(TRANSCRIPT_LENGTH);
});

it("9,000 results of a tool with a name of 50 KB are read within a heap of 64 MB", async () => {
  const script = `
import { transcript } from "${pathToFileURL("dist/core/measure/transcript/transcript.js")}";
const call = { role: "assistant", content: [{ type: "tool_use", id: "1", name: "n ".repeat(25_000) }] };
const results = Array.from({ length: 9000 }, (_, index) => ({ role: "tool", tool_call_id: "1", content: index }));
console.log(transcript.parse([call, ...results]).at(-1).text);`;
  const { code, stdout } = await launch(process.execPath, [
    "--max-old-space-size=64",
    "--input-type=module",
    "-e",
    script,
  ]).done;
  expect(code).toBe(0);
  expect(JSON.parse(stdout)).toEqual({ resultOf: 1, tool: "n ".repeat(100), output: 8999 });
});

it.each([
  [[{ role: "user", content: times(50_001, () => "a") }], 1],
  [times(3, () => ({ role: "user", content: times(20_000, () => "a") })), 3],
])("a flood of parts is refused (%#)", (messages, number) => {
  expect(transcript.safeParse(messages).error.issues[0].message).toBe(
    `message ${number} takes the transcript past 50000 parts`,
  );
});
