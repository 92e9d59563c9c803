import { readFileSync } from "node:fs";
import { z } from "zod";
import { suggest } from "../../parsing/issues.ts";
import { parseYaml } from "../../parsing/yaml.ts";
import { Refusal } from "../../refusal.ts";
import { type Policy, policySchema } from "./policy.ts";

export const SHIPPED_POLICIES = ["default", "fixed-window", "low-traffic", "small-team", "strict", "try"];

/** One of the policies in the package's `policies` folder. */
export function shippedPolicy(name: string): Policy {
  if (!SHIPPED_POLICIES.includes(name)) throw new Refusal("invalid", unknownPolicy(name));
  const text = readFileSync(new URL(`../../../../policies/${name}.yaml`, import.meta.url), "utf8");
  return parseYaml({ name: `${name}.yaml`, text }, policySchema);
}

/** A policy, or a shipped one's name. It is not a union, because a union's error would not name the key at fault. */
export const policyOrName = z.preprocess((value, context) => {
  if (typeof value !== "string") return value;
  if (SHIPPED_POLICIES.includes(value)) return shippedPolicy(value);
  context.addIssue({ code: "custom", message: unknownPolicy(value) });
  return {};
}, policySchema);

function unknownPolicy(name: string): string {
  return `No policy is named ${JSON.stringify(name.slice(0, 64))}. ${suggest(name, SHIPPED_POLICIES)}`;
}
