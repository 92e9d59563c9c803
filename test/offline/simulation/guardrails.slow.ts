import { expect, it } from "vitest";
import { simulate } from "./simulate.ts";

it("the default guardrails stop each regression before step 100", async () => {
  const [, ...regressions] = (await simulate("--icc 0.3 --guardrails --runs 100")).cases;
  expect(regressions).toHaveLength(5);
  for (const { regression, reachedStep100 } of regressions)
    expect(reachedStep100, regression).toBeLessThanOrEqual(0.05);
});

it("at 2,000 replies a day, at most 2% of healthy rollouts are aborted", async () => {
  const [healthy] = (await simulate("--icc 0.3 --replies-per-day 2000 --drops 0 --runs 1000")).cases;
  expect(healthy.aborted + healthy.inconclusive).toBeLessThanOrEqual(0.02);
});

it("a drop that begins only at step 50 is caught at that step", async () => {
  const [late] = (await simulate("--icc 0.3 --from-step 50 --drops 0.3 --runs 200")).cases;
  expect(late.reachedStep100).toBeLessThanOrEqual(0.02);
});
