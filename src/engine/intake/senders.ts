import type { ByArm } from "../../core/decide/split/split.ts";
import type { IntakeBatch, IntakeEntry } from "../../core/measure/evidence/apply-records.ts";
import type { OpenWindow } from "../../core/measure/evidence/open-window.ts";
import type { Db, WritableDb } from "../../store/schema.ts";
import {
  readStoredValues,
  type StoredValue,
  storedValue,
  writeStoredValues,
} from "../../store/stored-values.ts";

/** The counts of assignments that a sender last gave at the open window's weight. */
function lastCounts({ rollout }: OpenWindow, sender: string): StoredValue<ByArm<number>> {
  return storedValue("assigned", rollout.id, rollout.windows.at(-1)?.weight ?? 0, sender);
}

/** Reads into each batch the last counts of the senders that its entries name. */
export async function loadSenders(
  db: Db,
  batches: IntakeBatch[],
  entries: Map<string, IntakeEntry[]>,
): Promise<void> {
  const wanted: { batch: IntakeBatch; sender: string; stored: StoredValue<ByArm<number>> }[] = [];
  for (const batch of batches) {
    for (const { kind, record } of entries.get(batch.agent) ?? []) {
      if (kind === "assignments" && batch.open)
        wanted.push({ batch, sender: record.sender, stored: lastCounts(batch.open, record.sender) });
    }
  }
  if (wanted.length === 0) return;
  const found = await readStoredValues(
    db,
    wanted.map(({ stored }) => stored),
  );
  for (const { batch, sender, stored } of wanted) {
    const counts = found.get(stored.name);
    if (counts) batch.senders.set(sender, counts);
  }
}

export async function saveSenders(db: WritableDb, batches: IntakeBatch[]): Promise<void> {
  const values = batches.flatMap(({ open, changedSenders }) => {
    if (!open) return [];
    return [...changedSenders].map(([sender, value]) => ({
      name: lastCounts(open, sender).name,
      value,
      rolloutId: open.rollout.id,
    }));
  });
  await writeStoredValues(db, values);
}
