import { expect, it } from "vitest";
import { simulate } from "./simulate.ts";

it.each(["0.1", "0.3"])(
  "with every guardrail and long-tailed metrics, healthy rollouts pay little at ICC %s",
  async (icc) => {
    const [healthy, worse] = (await simulate(`--guardrails --drops 0,0.3 --icc ${icc} --runs 500`)).cases;
    console.log(JSON.stringify([healthy, worse]));
    expect(healthy.aborted + healthy.inconclusive).toBeLessThanOrEqual(0.01);
    expect(healthy.paused + healthy.held).toBeLessThanOrEqual(0.02);
    expect(healthy.median.judged).toBeLessThanOrEqual(5200);
    expect(worse.promoted).toBe(0);
    expect(worse.median.canaryInteractions).toBeLessThanOrEqual(360);
  },
);
