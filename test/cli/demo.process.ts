import { expect, it } from "vitest";
import { cli } from "../support/cli.ts";

it("demo promotes one variant and aborts four, and prints the tickets and alerts", {
  timeout: 90_000,
}, async () => {
  const { code, stdout, stderr } = await cli(["demo"]);
  expect([code, stderr]).toEqual([0, ""]);
  expect(stdout).toContain("The traffic and its scores are simulated.");
  expect(stdout).toContain("Done: v42 promoted, v43 aborted, v44 aborted, v45 aborted, v46 aborted.");
  expect(stdout).toMatch(/Linear ticket: .*scores dropped[\s\S]*Linear ticket: .*ToolError surged/);
  expect(stdout).toContain("v45 rolled back, latencyMs is past its guardrail");
  expect(stdout.match(/Slack alert/g)).toHaveLength(5);
  expect(stdout).toMatch(/v46 stopped in shadow, scores dropped.*\n.*No user met the change/);
});
