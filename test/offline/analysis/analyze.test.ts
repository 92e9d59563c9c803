import { describe, expect, it } from "vitest";
import { defaultPolicy, policySchema } from "../../../src/core/decide/policy/policy.ts";
import { analyze } from "../../../src/offline/analysis/analyze.ts";
import { columnsFrom } from "../../../src/offline/analysis/columns.ts";

const ROWS = [
  ["v1", 3.5, "a", "1", "one"],
  ["v1", 4, "a", "1", "two"],
  ["v1", 3, "b", "2", "one"],
  ["v2", 2.25, "c", "1", "one"],
  ["v2", 1, "d", "4", "one"],
];
const HEADER = "variant,score,subject,interactionId,judge";
const CLEAN = [HEADER, ...ROWS.map((row) => row.join(","))].join("\n");

function read(content, { columns = [], policy = defaultPolicy, missing } = {}) {
  const file = {
    name: "export.csv",
    missing,
    bytes: Buffer.from(content),
    columns: columnsFrom(columns, ["variant", "score"]),
  };
  return analyze(file, { baseline: "v1", canary: "v2" }, policy);
}

it("averages an interaction's judges, and is undecided under the minimums", () => {
  expect(read(CLEAN)).toMatchObject({
    verdict: "collect",
    comparison: {
      baseline: { interactions: 2, subjects: 2, mean: 3.375 },
      canary: { mean: 1.625 },
      test: { drop: 1.75 },
    },
  });
});

describe("gives the clean file's result for", () => {
  const lines = (join) => ROWS.map(join).join("\n");
  it.each([
    ["a BOM and CRLF", `\ufeff${CLEAN.replaceAll("\n", "\r\n")}\r\n`],
    ["mixed line ends", CLEAN.replace("\n", "\r\n").replace("one\n", "one\r")],
    ["semicolons with decimal commas", CLEAN.replaceAll(",", ";").replaceAll(".", ",")],
    ["quoted decimal commas", CLEAN.replace(/(\d)\.(\d+)/g, '"$1,$2"')],
    ["tabs", CLEAN.replaceAll(",", "\t")],
    ["spaces around cells", CLEAN.replaceAll(",", " , ")],
    ["headers in other cases", CLEAN.replace(HEADER, "VARIANT,Score,Subject,interaction_id,JUDGE")],
    ["a header with spaces", CLEAN.replace("interactionId", "Interaction ID")],
    ["variants in another case", CLEAN.replace("v1", "V1")],
    [
      "blank rows and cells",
      `${CLEAN.replace("\n", "\n\n,,,,\n")}\nv2,,e,5,one\nv2,N/A,f,6,one\n,3,g,7,one\n\n`,
    ],
    ["a title above the header", `sep=,\nJudge scores, "March" export\n\n${CLEAN}`],
    ["extra columns", `note,${HEADER},\n${lines((row) => `"a, ""b""\nc",${row},`)}`],
    ["a repeated header, a repeated row and a footer", `${CLEAN}\n${HEADER}\nv1,1,a,1,one\nTotal,13.75`],
    ["qualities", CLEAN.replace(",4,a", ",Excellent,a").replace(",1,d", ",poor,d")],
    [
      "JSON Lines",
      `\ufeff${lines(([Variant, score, subject, id, judge]) => JSON.stringify({ Variant, score, subject, interaction_id: +id, judge }))}\n\n`,
    ],
  ])("%s", (_, content) => {
    expect(read(content).comparison).toEqual(read(CLEAN).comparison);
  });

  const nested = ROWS.map(([id, value, subject, interactionId, judge]) => ({
    provider: { id },
    score: { value },
    subject,
    interactionId,
    judge,
    note: 'a "}]',
  }));

  it.each([
    ["a JSON array", JSON.stringify(nested, null, 2)],
    ["a JSON array on one line", JSON.stringify(nested)],
    ["JSON Lines", nested.map((record) => JSON.stringify(record)).join("\n")],
  ])("nested fields in %s", (_, content) => {
    const columns = ["variant=provider.id", "score=score.value"];
    expect(read(content, { columns }).comparison).toEqual(read(CLEAN).comparison);
    expect(() => read(content, { columns: [columns[0]] })).toThrow(
      '"score" is a list or an object. It has "score.value".',
    );
  });

  it("records with no id that share a line", () => {
    const records = ["v1", "v2"].flatMap((variant) => [2, 3, 4].map((score) => ({ variant, score })));
    const lines = records.map((record) => JSON.stringify(record));
    expect(read(JSON.stringify(records)).comparison).toEqual(read(lines.join("\n")).comparison);
  });

  it("failed judgments that are marked as -1, given --missing", () => {
    const content = `${CLEAN}\nv2,-1,e,5,one\nv2,−1.0,f,6,one`;
    expect(() => read(content)).toThrow("--missing=-1");
    expect(read(content, { missing: ["-1"] })).toMatchObject({
      comparison: read(CLEAN).comparison,
      skipped: { noScore: 2 },
    });
  });

  it("other names, given by --column", () => {
    const content = CLEAN.replace("variant,score", "Prompt version,value");
    expect(read(content, { columns: ["score=value", "variant=prompt_version"] }).comparison).toEqual(
      read(CLEAN).comparison,
    );
  });
});

it.each([
  [CLEAN.replace("score", "value"), 'no column is named "score". It has "variant", "value"'],
  [CLEAN.replace("subject", "Score"), 'more than one column could be the score: "score", "Score"'],
  [CLEAN.replace("2.25", "2,25"), "export.csv:5: 6 cells under 5 headings"],
  [CLEAN.replace("2.25", "great"), 'export.csv:5: the score "great" is neither a number'],
  [CLEAN.replace("2.25", "9"), "export.csv:5: the score 9 is off the policy's scale of 1 to 4"],
  [CLEAN.replaceAll("v2", "v3"), 'no row has a score of the variant "v2". The file also has "v3".'],
  [`${CLEAN}\nv2,"3`, "Quote Not Closed"],
  ['{"variant":"v1","score":3}\n{"variant":', "export.csv:2: JSON Lines has one object on each line"],
  ['[\n{"variant":"v1","score":3},\n{"variant":"v1","score":9}]', "export.csv:3: the score 9"],
  ['[{"variant":"v1","score":3},\n{"variant":', "export.csv:2: the file ends before its JSON array does"],
  ['[{"variant":"v1","score":3}, 4]', "export.csv:1: a JSON array must hold only objects"],
  ["", "It has no header"],
])("says what is wrong with a file (%#)", (content, message) => {
  expect(() => read(content)).toThrow(message);
});

it("does not guess at a comma that could mark decimals or thousands", () => {
  const policy = policySchema.parse({ scale: { min: 0, max: 5000 } });
  expect(() => read("variant;score\nv1;1,250", { policy })).toThrow("1,250 could be 1.25 or 1250");
});
