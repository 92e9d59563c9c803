import type { IntakeBatch, IntakeEntry } from "../../core/measure/evidence/apply-records.ts";
import { pairDigest } from "../../core/operate/erasure/digests.ts";
import { loadHalves } from "../../store/pairs.ts";
import type { Db } from "../../store/schema.ts";

/** Reads into an open shadow window the pairs that the entries touch, and their halves into the batch. */
export async function loadPairs(
  db: Db,
  { open, interactions }: IntakeBatch,
  entries: IntakeEntry[],
): Promise<void> {
  if (!open?.windowState.totals.pairs) return;
  const keys = new Set<string>();
  for (const { kind, record } of entries)
    if (kind === "interaction" && record.pair) keys.add(pairDigest(record.pair));
  for (const { pair } of interactions.values()) if (pair) keys.add(pair.key);
  for (const half of await loadHalves(db, open.rollout.id, [...keys])) {
    const { pair, place } = half;
    if (!pair || !place) continue;
    open.pairs.set(pair.key, { ...open.pairs.get(pair.key), [place.arm]: { ...half, place } });
    interactions.set(half.id, half);
  }
}
