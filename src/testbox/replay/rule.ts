import { defaultPolicy, type Scale } from "../../core/decide/policy/policy.ts";
import type { PairedRule } from "../../core/prove/replay/paired-test.ts";

/** A replay's limits. Those that it leaves out are the default policy's, with `maxDrop` in proportion to the scale. */
export function replayRule(given: { maxDrop?: number; alpha?: number; scale?: Partial<Scale> }): PairedRule {
  const { gate, scale: usual } = defaultPolicy;
  const scale = { ...usual, ...given.scale };
  const maxDrop = given.maxDrop ?? gate.maxDrop * ((scale.max - scale.min) / (usual.max - usual.min));
  return { maxDrop, alpha: given.alpha ?? gate.alpha, scale };
}
