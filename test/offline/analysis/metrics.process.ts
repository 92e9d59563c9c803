import { describe, expect, it } from "vitest";
import { cli } from "../../support/cli.ts";
import { scratchFile } from "../../support/files.ts";

/** The canary's correctness falls from 0.9 to 0.5, and its hallucination rises by as much. */
function rowsUnder(column, [correctness, hallucination] = ["correctness", "hallucination"]) {
  return Array.from({ length: 600 }, (_, index) => {
    const variant = index % 2 ? "v2" : "v1";
    const score = (variant === "v2" ? 0.5 : 0.9) + (index % 4 < 2 ? 0.05 : -0.05);
    const row = { interactionId: `i${index}`, variant };
    return [
      { ...row, [column]: correctness, score: score.toFixed(2) },
      { ...row, [column]: hallucination, score: (1 - score).toFixed(2) },
    ];
  }).flat();
}

const asCsv = (rows) => [Object.keys(rows[0]), ...rows.map(Object.values)].join("\n");
const asJsonLines = (rows) => rows.map((row) => JSON.stringify(row)).join("\n");

function analyze(content, ...flags) {
  const policy = scratchFile("policy.yaml", "scale: { min: 0, max: 1 }");
  return cli([
    "analyze",
    scratchFile("export", content),
    "--baseline",
    "v1",
    "--canary",
    "v2",
    "--policy",
    policy,
    ...flags,
  ]);
}

describe("several metrics in one file are refused, by their column", () => {
  it.each([
    ["metric", asCsv(rowsUnder("metric"))],
    ["What was checked", asJsonLines(rowsUnder("What was checked"))],
    ["check_no", asCsv(rowsUnder("check_no", [1, 2]))],
    ["test", asCsv(rowsUnder("test").map((row) => ({ ...row, judge: "one-model" })))],
    ["Score Name", asCsv(rowsUnder("Score Name").map(({ interactionId: _, ...row }) => row))],
  ])("%s", async (column, content) => {
    const { code, stderr } = await analyze(content);
    expect([code, stderr]).toEqual([2, expect.stringContaining(`the column "${column}"`)]);
    expect(stderr).toContain("--where");
  });
});

it("--where picks one metric, however it is typed", async () => {
  const { code, stdout } = await analyze(
    asCsv(rowsUnder("Metric Name")),
    "--where",
    "metric_name=Correctness",
  );
  expect([code, stdout]).toEqual([1, expect.stringContaining("Average 0.500 against 0.900")]);
  expect(stdout).toContain("600 that --where does not match");
});

it.each([
  ["metric=corectness", 'That column has "correctness", "hallucination"'],
  ["name=correctness", 'The columns are "interactionId", "variant", "metric", "score"'],
  ["correctness", "write it as COLUMN=VALUE"],
])("--where %s says what is wrong", async (where, message) => {
  expect(await analyze(asCsv(rowsUnder("metric")), "--where", where)).toMatchObject({
    code: 2,
    stderr: expect.stringContaining(message),
  });
});

it("columns that describe a row and name no metric are not refused", async () => {
  const rows = rowsUnder("judge", ["one", "two"]).map((row, index) => ({
    ...row,
    category: ["billing", "refunds", "other"][index % 3],
    day: `2026-01-0${1 + (index % 2)}`,
    metric: "quality",
  }));
  expect(await analyze(asCsv(rows))).toMatchObject({
    code: 3,
    stdout: expect.stringContaining("tripped: judge one"),
  });
});
