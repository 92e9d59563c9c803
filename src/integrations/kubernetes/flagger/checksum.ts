import type { FlaggerCanary } from "./canary.ts";

/** What Kubernetes writes for the digits 0 to 9 in a generated name. */
const SAFE_DIGITS = "456789bcdf";

/**
 * What Flagger's hooks call the variant in a Canary's status, which itself does not say. It is the FNV-1a hash of two
 * fields, as Go's spew prints them.
 */
export function checksumOf({ status }: FlaggerCanary): string {
  const { trackedConfigs, lastAppliedSpec = "" } = status ?? {};
  const entries = Object.keys(trackedConfigs ?? {})
    .sort()
    .map((key) => `${key}:${trackedConfigs?.[key]}`);
  const configs = trackedConfigs ? `map[${entries.join(" ")}]` : "<nil>";
  const type = "(struct { TrackedConfigs *map[string]string; LastAppliedSpec string })";
  const printed = `${type}{TrackedConfigs:(*map[string]string)${configs} LastAppliedSpec:(string)${lastAppliedSpec}}`;

  let hash = 0x811c9dc5;
  for (const byte of Buffer.from(printed)) hash = Math.imul(hash ^ byte, 0x01000193) >>> 0;
  return [...String(hash)].map((digit) => SAFE_DIGITS[Number(digit)]).join("");
}
