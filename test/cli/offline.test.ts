import { describe, expect, it } from "vitest";
import { cli } from "../support/cli.ts";
import { scratchFile } from "../support/files.ts";

function exportOf(canaryScores, rows = 200) {
  const lines = Array.from(
    { length: rows },
    (_, index) => `v1,${3 + (index % 2)}\nv2,${canaryScores[index % 2]}`,
  );
  return scratchFile("scores.csv", ["variant,score", ...lines].join("\n"));
}

describe("analyze", () => {
  const analyze = (file, ...flags) => cli(["analyze", file, "--baseline", "v1", "--canary", "v2", ...flags]);

  it.each([
    ["abort", [2, 3], 200, 1],
    ["advance", [3, 4], 200, 0],
    ["collect", [2, 3], 199, 3],
  ])("exits by its verdict: %s", async (verdict, scores, rows, code) => {
    const run = await analyze(exportOf(scores, rows), "--json");
    expect([run.code, JSON.parse(run.stdout)]).toMatchObject([
      code,
      { verdict, canary: { interactions: rows } },
    ]);
  });

  it("says its verdict with the numbers", async () => {
    expect((await analyze(exportOf([2, 3]))).stdout).toContain(
      "Abort: v2 is worse than v1.\nAverage 2.50 against 3.50 (drop 1.00, limit 0.15; p < 0.0001; 200 and 200 judged).",
    );
  });

  it("exits 2 on a missing file, a bad policy or a missing flag", async () => {
    expect(await analyze("nowhere.csv")).toMatchObject({
      code: 2,
      stderr: "Cannot read nowhere.csv: no such file or directory.\n",
    });
    const policy = scratchFile("policy.yaml", "gate:\n  maxdrop: 1");
    expect(await analyze("x", "--policy", policy)).toMatchObject({
      code: 2,
      stderr: expect.stringContaining("policy.yaml:2: unknown key"),
    });
    expect(await cli(["analyze", "x"])).toMatchObject({
      code: 2,
      stderr: expect.stringContaining("--baseline"),
    });
  });
});

describe("simulate", () => {
  const simulate = async (...flags) =>
    JSON.parse(
      (await cli(["simulate", "--json", "--runs", "10", "--icc", "0.1", "--drops", "0,0.4", ...flags]))
        .stdout,
    ).cases;

  it("promotes a healthy canary and aborts a bad one, alike for the same seed", async () => {
    const cases = await simulate("--scores", exportOf([2, 4]));
    expect(cases).toMatchObject([{ promoted: 1 }, { aborted: 1, reachedStep100: 0 }]);
    expect(await simulate("--scores", exportOf([2, 4]))).toEqual(cases);
  });

  it("shows that a policy cannot finish on too little traffic", async () => {
    expect(await simulate("--replies-per-day", "100")).toMatchObject([
      { inconclusive: 1 },
      { inconclusive: 1 },
    ]);
  });
});
