import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, it } from "vitest";
import { cli } from "../../support/cli.ts";
import { scratchFolder } from "../../support/files.ts";

async function analyze(files, ...flags) {
  const folder = scratchFolder();
  const paths = Object.entries(files).map(([name, content]) => {
    writeFileSync(
      join(folder, name),
      typeof content === "string" ? content : JSON.stringify(content, null, 2),
    );
    return join(folder, name);
  });
  const { stdout } = await cli(["analyze", ...paths, "--json", ...flags]);
  const answer = JSON.parse(stdout);
  return answer.error ?? answer;
}

const VARIANTS = ["--baseline", "v1", "--canary", "v2"];
const MEANS = { baseline: { mean: 3.5 }, canary: { mean: 2 } };
const ROWS = [
  ["v1", 3, 0],
  ["v1", 4, 1],
  ["v2", 1, 0],
  ["v2", 3, 1],
];

it("a file for each variant may be of either kind, and not have several", async () => {
  expect(await analyze({ "a.csv": "score\n3\n\n4\n", "b.jsonl": '{"score":1}\n{"score":3}' })).toMatchObject(
    MEANS,
  );
  expect(await analyze({ "a.csv": "score\n3\n", "b.csv": "score\n9\n" })).toMatch(/^[^ ]*b.csv:2: the score/);
  expect(await analyze({ "a.csv": "variant,score\nv1,3\nv2,1\n", "b.csv": "score\n3\n" })).toContain(
    "several variants",
  );
  expect(await analyze({ "a.csv": "score\n3\n" })).toContain("--baseline and --canary");
});

it("a path leads into a list, and into a CSV cell of JSON", async () => {
  const records = ROWS.map(([variant, value]) => ({ meta: { variant }, scores: [{ value: 1 }, { value }] }));
  const flags = [...VARIANTS, "--column", "variant=meta.variant", "--column", "score=scores[1].value"];
  const quoted = (value) => `"${JSON.stringify(value).replaceAll('"', '""')}"`;
  const csv = ["Meta;Scores", ...records.map(({ meta, scores }) => `${quoted(meta)};${quoted(scores)}`)].join(
    "\n",
  );
  expect(await analyze({ "a.json": records }, ...flags)).toMatchObject(MEANS);
  expect(await analyze({ "a.csv": csv }, ...flags)).toMatchObject(MEANS);
  expect(await analyze({ "a.csv": `${csv}\n{'variant': 'v1'};[]` }, ...flags)).toContain("a.csv:6: the cell");
});

it("promptfoo's report names its variants, and DeepEval's has a row for each metric", async () => {
  const results = ROWS.map(([label, score, testIdx]) => ({
    prompt: { label },
    provider: { id: "echo", label: "" },
    score,
    testIdx,
  }));
  const promptfoo = { "a.json": { evalId: "eval-1", results: { version: 3, results } } };
  expect(await analyze(promptfoo, ...VARIANTS, "--column", "pair=testIdx")).toMatchObject({
    ...MEANS,
    pairs: 2,
  });

  const report = (...scores) => ({
    testCases: scores.map((score, index) => ({
      input: `q${index}`,
      metricsData: [
        { name: "Brief", score: 1 },
        { name: "Helpful", score },
      ],
    })),
  });
  const deepEval = { "a.json": report(3, 4), "b.json": report(1, 3) };
  expect(await analyze(deepEval)).toContain("--where");
  expect(await analyze(deepEval, "--where", "metric=Helpful")).toMatchObject(MEANS);
});
