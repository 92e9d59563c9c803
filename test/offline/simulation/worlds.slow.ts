import { expect, it } from "vitest";
import { simulate } from "./simulate.ts";

it("each named world gets the right result in 95% of 200 ladders, and the command shows its progress", async () => {
  const { cases, stderr } = await simulate("--worlds --icc 0.3 --runs 200");
  console.log(cases.map(({ world, wasRight }) => `${wasRight} ${world}`).join("\n"));
  expect(cases).toHaveLength(17);
  for (const { world, wasRight } of cases) expect(wasRight, world).toBeGreaterThanOrEqual(0.95);
  expect(stderr).toMatch(/\d+ of 3400 ladders/);
});
