import { expect, it } from "vitest";
import { simulate } from "./simulate.ts";

it("over 500 random worlds each, at most 2% of harmless canaries are aborted, and of harmful ones promoted", async () => {
  const [harmless, harmful] = (await simulate("--combinations --runs 500")).cases;
  console.log(JSON.stringify([harmless, harmful]));
  expect(harmless.aborted).toBeLessThanOrEqual(0.02);
  expect(harmful.promoted).toBeLessThanOrEqual(0.02);
  // A gate that held every rollout would pass both.
  expect(harmless.promoted).toBeGreaterThan(0.35);
  expect(harmful.aborted + harmful.paused).toBeGreaterThan(0.7);
});
