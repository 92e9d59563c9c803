import { existsSync } from "node:fs";
import { type Policy, policySchema } from "../core/decide/policy/policy.ts";
import { SHIPPED_POLICIES, shippedPolicy } from "../core/decide/policy/shipped.ts";
import { variantConfigFile } from "../core/parsing/fields.ts";
import { readYamlFile } from "../local/read-file.ts";

export const MAX_EXPORT_MB = 500;

/** A shipped policy by its name, or else a file. */
export function loadPolicy(nameOrPath = "default"): Policy {
  const isName =
    SHIPPED_POLICIES.includes(nameOrPath) || (/^[\w-]+$/.test(nameOrPath) && !existsSync(nameOrPath));
  return isName ? shippedPolicy(nameOrPath) : readYamlFile(nameOrPath, policySchema);
}

export function loadVariantConfig(path: string | undefined): unknown {
  return path === undefined ? undefined : readYamlFile(path, variantConfigFile);
}
