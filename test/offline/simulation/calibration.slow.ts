import { expect, it } from "vitest";
import { simulate } from "./simulate.ts";

it.each([0.1, 0.3])("the default policy keeps its promises over 2,000 ladders at ICC %s", async (icc) => {
  const { cases } = await simulate(`--runs 2000 --icc ${icc} --drops 0,0.2,0.3`);
  const [healthy, small, large] = cases;
  expect(healthy.aborted + healthy.inconclusive).toBeLessThanOrEqual(0.01);
  expect(healthy.median.judged).toBeLessThanOrEqual(5200);
  expect(small.reachedStep100).toBeLessThanOrEqual(0.002);
  expect(large.aborted).toBe(1);
  expect(large.median.canaryInteractions).toBeLessThanOrEqual(360);
});
