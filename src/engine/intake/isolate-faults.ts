import type { IntakeEntry } from "../../core/measure/evidence/apply-records.ts";
import { addReceipts, type Receipt } from "../../core/measure/evidence/receipt.ts";
import { refusalOf, withoutTranscript } from "../../core/measure/evidence/stand-ins.ts";
import { DatabaseError } from "../../store/database/guarded-dialect.ts";

/** Whether the failure says nothing of the records, so that the same ones can pass later. */
export function isTemporary(error: unknown): boolean {
  return error instanceof DatabaseError;
}

export function halves<Item>(items: Item[]): [Item[], Item[]] {
  const middle = Math.ceil(items.length / 2);
  return [items.slice(0, middle), items.slice(middle)];
}

/**
 * Stores the entries, in order. If they fail, it halves them until the one at fault is alone, and rejects that one.
 * `onFault` hears of each error that is not thrown.
 */
export async function storeIsolatingFaults(
  entries: IntakeEntry[],
  store: (entries: IntakeEntry[]) => Promise<Receipt>,
  onFault: (error: unknown) => void,
): Promise<Receipt> {
  try {
    return await store(entries);
  } catch (error) {
    const [entry] = entries;
    if (isTemporary(error) || !entry) throw error;
    const storeAgain = (some: IntakeEntry[]): Promise<Receipt> => storeIsolatingFaults(some, store, onFault);
    if (entries.length > 1) {
      const [first, second] = halves(entries);
      return addReceipts(await storeAgain(first), await storeAgain(second));
    }

    const lighter = withoutTranscript(entry);
    if (lighter) {
      onFault(error);
      return storeAgain([lighter]);
    }
    const refusal = refusalOf(entry);
    if (!refusal) throw error;
    // If this fails too, the fault is the server's own. It is thrown, so that the sender keeps its records.
    const receipt = await store([refusal]);
    onFault(error);
    const message = "the record cannot be stored. The server's log says why";
    return { ...receipt, rejected: [{ index: entry.index, message }] };
  }
}
