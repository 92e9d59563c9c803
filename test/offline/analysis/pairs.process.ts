import { expect, it } from "vitest";
import { cli } from "../../support/cli.ts";
import { scratchFile } from "../../support/files.ts";

/** 100 cases that alternate between hard and easy. `canary` gives the canary's cell from the baseline's score. */
async function analyze(canary, ...flags) {
  const rows = Array.from({ length: 100 }, (_, index) => {
    const score = index % 2 ? 4 : 2;
    return `v1,Case ${index},${score}\nv2,case ${index},${canary(score, index)}`;
  });
  const file = scratchFile("scores.csv", `variant,pair,score\n${rows.join("\n")}`);
  const { code, stdout } = await cli([
    "analyze",
    file,
    "--baseline",
    "v1",
    "--canary",
    "v2",
    "--json",
    ...flags,
  ]);
  return { code, ...JSON.parse(stdout) };
}

it("pairs show a drop that the cases' own spread would hide, and only when they are asked for", async () => {
  const worse = (score, index) => (index % 5 === 0 ? score - 1 : score);
  expect(await analyze(worse, "--column", "pair=pair")).toMatchObject({
    code: 1,
    verdict: "failed",
    pairs: 100,
    drop: 0.2,
  });
  expect(await analyze(worse)).toMatchObject({ code: 3, verdict: "collect" });
});

it("a canary that lacks many of its scores does not pass", async () => {
  const lacking = (count) => analyze((score, index) => (index < count ? "" : score), "--column", "pair=pair");
  expect(await lacking(10)).toMatchObject({ code: 0, verdict: "passed", unpaired: 10 });
  expect(await lacking(11)).toMatchObject({ code: 3, verdict: "unclear", unpaired: 11 });
});
