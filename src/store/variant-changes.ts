import type { Rollout } from "../core/decide/rollout/rollout.ts";
import { findChanges, type VariantChange } from "../core/decide/rollout/variant-changes.ts";
import type { Db } from "./schema.ts";
import { type StoredValue, storedValue } from "./stored-values.ts";

/** What a target found to differ between a rollout's variants, when that is not in their configs. */
export function storedChanges(rolloutId: string): StoredValue<VariantChange[]> {
  return storedValue("changes", rolloutId);
}

export async function loadVariantChanges(
  db: Db,
  { id, baseline, canary }: Rollout,
): Promise<VariantChange[]> {
  return (await storedChanges(id).get(db)) ?? findChanges(baseline.config, canary.config);
}
