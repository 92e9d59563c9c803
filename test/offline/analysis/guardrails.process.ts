import { expect, it } from "vitest";
import { cli } from "../../support/cli.ts";
import { scratchFile } from "../../support/files.ts";

/** Analyzes 400 rows of each variant. `cellsOf` gives the cells after the variant. */
function analyze(headings, cellsOf, policy = "{}") {
  const rows = ["v1", "v2"].flatMap((variant) =>
    Array.from({ length: 400 }, (_, index) => [variant, ...cellsOf(variant === "v2", index)].join(";")),
  );
  const file = scratchFile("export.csv", [`variant;${headings}`, ...rows].join("\n"));
  return cli([
    "analyze",
    file,
    "--baseline",
    "v1",
    "--canary",
    "v2",
    "--policy",
    scratchFile("policy.yaml", policy),
  ]);
}

const usual = (index) => 3 + (index % 2);
const outcome = (code, text) => ({ code, stdout: expect.stringContaining(text) });

it("a category that falls aborts, whatever its letter case", async () => {
  const cells = (isCanary, index) => {
    if (index >= 40) return [usual(index), "billing"];
    return isCanary ? [usual(index) - 1, "Refunds"] : [usual(index), "refunds"];
  };
  expect(await analyze("score;Category", cells)).toMatchObject(
    outcome(1, "tripped: category refunds 2.5 against 3.5"),
  );
});

it("three times the tokens pauses, with or without a separator of thousands", async () => {
  const cells = (isCanary, index) => [usual(index), isCanary ? "2,700" : "900"];
  expect(await analyze("score;Tokens", cells)).toMatchObject(outcome(3, "tripped: tokens 2,700 against 900"));
});

it("a latency whose comma could mean two things is refused with its line", async () => {
  expect(await analyze("score;latency_ms", (_, index) => [usual(index), "1,200"])).toMatchObject({
    code: 2,
    stderr: expect.stringContaining("export.csv:2: the latencyMs 1,200 could be 1.2 or 1200"),
  });
});

it("a declared metric is read from its column, and is no pass without one", async () => {
  const policy = "guardrails: { metrics: { toxic: { maxRise: 0.02 } } }";
  const cells = (isCanary, index) => ["PASS", isCanary && index % 5 === 0 ? "TRUE" : "FALSE"];
  expect(await analyze("score;Toxic", cells, policy)).toMatchObject(
    outcome(1, "tripped: toxic 0.2 against 0"),
  );
  expect(await analyze("score;other", cells, policy)).toMatchObject(outcome(3, "no-data: toxic"));
});

it.each([
  [
    "few subjects who all get the worst score",
    "score;subject",
    (isCanary, index) => [isCanary ? 1 : usual(index), `${isCanary}-${index % 8}`],
    1,
    "Abort",
  ],
  ["a baseline at the worst end", "score", () => [1], 3, "No drop could show"],
  [
    "a cost that the canary mostly lacks",
    "score;cost",
    (isCanary, index) => [usual(index), isCanary && index % 2 ? "" : 1],
    3,
    "cost came for 50%",
  ],
])("it does not pass %s", async (_, headings, cells, code, words) => {
  expect(await analyze(headings, cells)).toMatchObject(outcome(code, words));
});
