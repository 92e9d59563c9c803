import { readFileSync } from "node:fs";
import { suggest } from "../input/issues.ts";
import { Refusal } from "../input/refusal.ts";
import { parseYaml } from "../input/yaml.ts";
import { type Policy, policySchema } from "./policy.ts";

export const SHIPPED_POLICIES = ["default", "fixed-window", "low-traffic", "strict", "try"];

/** One of the policies in the package's `policies` folder. */
export function shippedPolicy(name: string): Policy {
  if (!SHIPPED_POLICIES.includes(name)) {
    throw new Refusal(
      "invalid",
      `No policy is named ${JSON.stringify(name)}. ${suggest(name, SHIPPED_POLICIES)}`,
    );
  }
  const text = readFileSync(new URL(`../../policies/${name}.yaml`, import.meta.url), "utf8");
  return parseYaml({ name: `${name}.yaml`, text }, policySchema);
}
