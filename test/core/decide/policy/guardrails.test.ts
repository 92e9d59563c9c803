import { expect, it } from "vitest";
import { stepSampling } from "../../../../src/core/decide/policy/ladder.ts";
import { defaultPolicy, policySchema } from "../../../../src/core/decide/policy/policy.ts";
import { toNumber } from "../../../../src/core/decide/policy/scale.ts";
import { shippedPolicy } from "../../../../src/core/decide/policy/shipped.ts";
import { cli } from "../../../support/cli.ts";
import { scratchFile } from "../../../support/files.ts";

it("what a policy states is merged into the defaults, and false turns one off or all", () => {
  const stated = { judges: false, metrics: { latencyMs: { action: "abort" }, toxicity: { maxRise: 0.02 } } };
  expect(policySchema.parse({ guardrails: stated }).guardrails).toMatchObject({
    categories: { maxDrop: 0.45, action: "abort", required: false },
    judges: false,
    metrics: {
      latencyMs: { maxRatio: 2, action: "abort", required: true },
      tokens: { maxRatio: 2, action: "pause", required: false },
      toxicity: { maxRise: 0.02, action: "abort", required: true },
    },
  });
  expect(policySchema.parse({ guardrails: false }).guardrails).toBe(false);
  expect(shippedPolicy("fixed-window").guardrails).toBe(false);
});

it.each([
  ["{ action: pause }", "needs a limit"],
  ["{ maxRise: 0.1, maxRatio: 2 }", "has two limits"],
  ["{ maxRatio: 0.5 }", "maxRatio"],
])("a guardrail of %s is refused with its line", async (guardrail, cause) => {
  const policy = scratchFile(
    "policy.yaml",
    `holdback: 5\nguardrails:\n  metrics:\n    toxicity: ${guardrail}\n`,
  );
  const { code, stderr } = await cli(["simulate", "--policy", policy]);
  expect(code).toBe(2);
  expect(stderr).toMatch(new RegExp(`policy.yaml:4.*toxicity.*${cause}`));
});

it("the smaller arm is judged in full and the larger at 1.5 times its volume, unless the policy states a rate", () => {
  expect([1, 4].map((step) => stepSampling(defaultPolicy, step))).toEqual([
    { baseline: 0.167, canary: 1 },
    { baseline: 1, canary: 1 },
  ]);
  expect(stepSampling(policySchema.parse({ sampling: { baseline: 0.1 } }), 4).baseline).toBe(0.1);
});

it.each([
  ["pass", "higher", 1],
  ["pass", "lower", 0],
  ["fail", "lower", 1],
  ["true", "lower", 1],
  [1.0000000001, "higher", 1],
  [1.01, "higher", 1.01],
])("the score %s, where %s is better, is %s", (score, better, expected) => {
  expect(toNumber(score, { min: 0, max: 1, better })).toBe(expected);
});

it("a policy with as many guardrails as it may have is still valid once its defaults are filled in", () => {
  const metrics = Object.fromEntries(
    Array.from({ length: 20 }, (_, index) => [`own${index}`, { maxRise: 1 }]),
  );
  const policy = policySchema.parse({ guardrails: { metrics } });
  expect(policySchema.parse(policy)).toEqual(policy);
});
