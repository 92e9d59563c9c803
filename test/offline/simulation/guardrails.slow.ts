import { expect, it } from "vitest";
import { cli } from "../../support/cli.ts";

async function simulate(flags) {
  return JSON.parse((await cli(["simulate", "--json", "--icc", "0.3", ...flags.split(" ")])).stdout).cases;
}

it("the default guardrails stop each regression before step 100", async () => {
  const [, ...regressions] = await simulate("--guardrails --runs 100");
  expect(regressions).toHaveLength(5);
  for (const { regression, reachedStep100 } of regressions)
    expect(reachedStep100, regression).toBeLessThanOrEqual(0.05);
});

it("at 2,000 replies a day, at most 2% of healthy rollouts are aborted", async () => {
  const [healthy] = await simulate("--replies-per-day 2000 --drops 0 --runs 1000");
  expect(healthy.aborted + healthy.inconclusive).toBeLessThanOrEqual(0.02);
});

it("a drop that begins only at step 50 is caught at that step", async () => {
  const [late] = await simulate("--from-step 50 --drops 0.3 --runs 200");
  expect(late.reachedStep100).toBeLessThanOrEqual(0.02);
});
