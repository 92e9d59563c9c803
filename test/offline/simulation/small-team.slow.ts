import { expect, it } from "vitest";
import { DAY, SECOND } from "../../../src/core/time/duration.ts";
import { simulate } from "./simulate.ts";

it("at 300 replies a day, small-team stops a bad change unseen and promotes a healthy one within days", async () => {
  const traffic = "--replies-per-day 300 --subjects 500 --icc 0.3";
  const { cases } = await simulate(`--policy small-team ${traffic} --drops 0,0.2,0.3 --runs 500`);
  const [healthy, worse, muchWorse] = cases;
  const days = (seconds) => (seconds * SECOND) / DAY;
  expect(healthy.aborted + healthy.inconclusive).toBeLessThanOrEqual(0.02);
  expect(days(healthy.median.seconds)).toBeLessThanOrEqual(8);
  expect(worse.promoted).toBeLessThanOrEqual(0.02);
  expect(muchWorse.shadow.stopped).toBe(1);
  expect(days(muchWorse.shadow.slowStopSeconds)).toBeLessThanOrEqual(2);
});
