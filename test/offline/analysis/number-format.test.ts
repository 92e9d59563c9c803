import { expect, it } from "vitest";
import { asJsonLines, read } from "./read.ts";

/** `rows` have semicolons between their cells, and slashes between them. */
function csv(rows, separator = ";") {
  const lines = `variant;score;latencyMs;cost/${rows}`.split("/");
  const quoted = (cell) => (cell.includes(separator) ? `"${cell}"` : cell);
  return lines.map((line) => line.split(";").map(quoted).join(separator)).join("\n");
}

const json = (score, latencyMs) =>
  asJsonLines([
    { variant: "new", score, latencyMs },
    { variant: "old", score, latencyMs: 880 },
  ]);

it.each([
  ["decimal commas in the scores", csv("new;1,0;2.680/old;1,0;880"), [2680]],
  ["the same between commas", csv("new;1,0;2.680/old;1,0;880", ","), [2680]],
  ["a decimal comma in a later row only", csv("new;1;2.680/old;1;880/other;1;5;0,004"), [2680]],
  ["millions", csv("new;1;2.680/old;1;1.200.000"), [2680]],
  ["both marks in one number", csv("new;1;2.680,5;1,250 €/old;1;880"), [2680.5, 1.25]],
  ["decimal points in the scores", csv("new;1.0;2,680;0.004/old;1.0;880"), [2680, 0.004]],
  ["apostrophes between thousands", csv("new;1.0;2'680/old;1.0;880"), [2680]],
  ["three decimals beside a cost", csv("new;1;2.680;0.004/old;1;880"), [2.68, 0.004]],
  ["three decimals and nothing else", csv("new;1;2.680/old;1;1.204", ","), [2.68]],
  ["three decimals between tabs", csv("new;1;2.680/old;1;3", "\t"), [2.68]],
  ["JSON's numbers", json(1, 2.681), [2.681]],
])("reads a file with %s in that format", (_, content, values) => {
  const [, [{ metrics }]] = read(content);
  expect(metrics.map(({ value }) => value)).toEqual(values);
});

it.each([
  [
    csv("new;1;2.680/old;1;1.204"),
    "export:2: the latencyMs 2.680 could be 2.68 or 2680, and no other number",
  ],
  [csv("new;1;2.680/old;1;880", ","), "The same column has 880 (line 3)"],
  [csv("new;0,5;2.680/old;0.5;880"), "the file has both 0.5 (line 3) and 0,5 (line 2)"],
  [json("1,0", 2.681), "JSON has decimal points, but the file has 1,0 (line 1)"],
])("says why a number is ambiguous (%#)", (content, message) => {
  expect(() => read(content)).toThrow(message);
});

it("reads a score by its scale and, where both readings are on it, by the file's format", () => {
  const scoreOfNew = (rows, max) => read(csv(rows), { max })[1][0].scores[0].score;
  expect(scoreOfNew("new;3.125/old;3,5", 4)).toBe(3.125);
  expect(scoreOfNew("new;3.125/old;3,5", 5000)).toBe(3125);
  expect(scoreOfNew("new;3.125/old;3.5", 5000)).toBe(3.125);
});
