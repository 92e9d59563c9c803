import { expect, it } from "vitest";
import vectors from "../../../../docs/assignment-vectors.json" with { type: "json" };
import { policySchema } from "../../../../src/core/decide/policy/policy.ts";
import { groupOf } from "../../../../src/core/decide/split/audience.ts";
import { parseYaml } from "../../../../src/core/parsing/yaml.ts";

const read = (text) => parseYaml({ name: "policy.yaml", text }, policySchema);

it.each(vectors.groups)("the attributes $attributes are in the group $group", ({ attributes, group }) => {
  expect(groupOf(vectors.audience, attributes)).toBe(group);
});

it("a rule is one value or a list, and a stored policy reads as it was", () => {
  const policy = read('audience:\n  first: { staff: true }\n  never: { plan: [a, "007"] }');
  expect(policy.audience).toEqual({ first: { staff: ["true"] }, never: { plan: ["a", "007"] } });
  expect(policySchema.parse(policy)).toStrictEqual(policy);
});

it.each([
  ["audience:\n  never:\n    plan:", "3: audience.never.plan: names no value"],
  ["audience:\n  never:\n    plan: []", "3: audience.never.plan: names no value"],
  ['audience:\n  first:\n    a: b\n    email: [" "]', "4: audience.first.email: names no value"],
  ["audience:\n  never:\n    org: 007", "3: audience.never.org: has a number"],
  ["audience:\n  never:\n    plan: gold,enterprise", "3: audience.never.plan: has a comma"],
  ["audience:\n  never:\n    plan: { in: [a] }", "3: audience.never.plan: must be a text"],
  ["audience:\n  never:", "2: audience.never: names no attribute"],
  ["audience:\n  never: {}", "2: audience.never: names no attribute"],
  ["audience:\n  never: [enterprise]", "2: audience.never: names no attribute"],
  ["holdback: 5\naudience: {}", "2: audience: needs first or never"],
  ["steps:\n  - 10\n  - shadow\n  - 100", "3: steps[1]: shadow can only be the first step"],
  ["steps:\n  - shadow\n  - shadow", "3: steps[1]: shadow can only be the first step"],
  ["steps:\n  - shadows", "2: steps[0]: must be a percentage from 0.01 to 100, or shadow"],
  ["gate:\n  adjustForSubjects: true", "2: gate.adjustForSubjects: needs shadow as the first step"],
])("%j is refused with its line", (text, message) => {
  expect(() => read(text)).toThrow(`policy.yaml:${message}`);
});
