import { readdirSync, readFileSync } from "node:fs";
import { expect, it } from "vitest";
import { stepSampling, stepWeight, testedSteps } from "../../../../src/core/decide/policy/ladder.ts";
import { defaultPolicy, policySchema } from "../../../../src/core/decide/policy/policy.ts";
import { toNumber } from "../../../../src/core/decide/policy/scale.ts";
import { SHIPPED_POLICIES, shippedPolicy } from "../../../../src/core/decide/policy/shipped.ts";
import { parseYaml } from "../../../../src/core/parsing/yaml.ts";

const parse = (text) => parseYaml({ name: "policy.yaml", text }, policySchema);
const weightsOf = (policy) => testedSteps(policy).map((step) => stepWeight(policy, step));

it("the default file, an empty file and the built-in defaults agree", () => {
  expect(shippedPolicy("default")).toEqual(defaultPolicy);
  expect(parse("")).toEqual(defaultPolicy);
  expect(defaultPolicy.gate).toMatchObject({ maxDrop: 0.15, alpha: 0.05, minInteractions: 200 });
});

it("every shipped policy parses, says when to use it, and is valid again once filled in", () => {
  expect(readdirSync("policies")).toEqual(SHIPPED_POLICIES.map((name) => `${name}.yaml`));
  for (const name of SHIPPED_POLICIES) {
    expect(readFileSync(`policies/${name}.yaml`, "utf8")).toMatch(/^# Use this /);
    expect(policySchema.parse(shippedPolicy(name))).toEqual(shippedPolicy(name));
  }
});

it("step 100 keeps a holdback that is judged in full, or else is the promotion", () => {
  expect(weightsOf(defaultPolicy)).toEqual([10, 5, 20, 50, 95]);
  expect(stepSampling(defaultPolicy, 5)).toEqual({ baseline: 1, canary: 0.0789 });
  expect(weightsOf(shippedPolicy("low-traffic"))).toEqual([20, 50]);
});

it("on another scale, the limit and the qualities keep their place in the range", () => {
  const { gate, scale } = parse("scale: { min: 0, max: 1 }");
  expect(gate.maxDrop).toBe(0.05);
  expect(["poor", "acceptable", "excellent"].map((quality) => toNumber(quality, scale))).toEqual([
    0,
    1 / 3,
    1,
  ]);
});

it("a file saved on Windows reads the same", () => {
  expect(parse("\ufeffsteps: [20, 100]\r\nholdback: 10\r\n")).toMatchObject({
    steps: [20, 100],
    holdback: 10,
  });
});

it.each([
  [
    "steps: [10]\ngate:\n  alpha: 0.1\n  maxdrop: 0.2",
    'policy.yaml:4: unknown key "maxdrop" in gate. Did you mean "maxDrop"?',
  ],
  ["setps: [10]", 'policy.yaml:1: unknown key "setps". Did you mean "steps"?'],
  ["steps:\n  - 10\n  - 120", "policy.yaml:3: steps[1]: Too big"],
  ["\nstep: { minDuration: 5 }", "policy.yaml:2: step.minDuration: must be a length of time"],
  [
    "holdback: 0\nsteps: [100]",
    "policy.yaml:2: steps: with no holdback, a lone step of 100 would test nothing",
  ],
  ["steps: [100, 50]", "policy.yaml:1: steps: 100 can only be the last step"],
  [
    "\n\ngate: { maxInteractions: 100 }",
    "policy.yaml:3: gate.maxInteractions: must be at least minInteractions",
  ],
  ["approveBefore: [30]", "policy.yaml:1: approveBefore: must name steps of this policy"],
  ["scale: { min: 4, max: 1 }", "policy.yaml:1: scale: max must be above min"],
  ["holdback: 5\nholdback: 6", "policy.yaml:2: Map keys must be unique"],
])("refuses %j by file, line and key", (text, message) => {
  expect(() => parse(text)).toThrow(message);
});
