import type { Uncounted, UncountedReason } from "../../decide/rollout/window-state.ts";

/** What became of one request's records. */
export interface Receipt {
  accepted: number;
  duplicates: number;
  rejected: { index: number; message: string }[];
  uncounted: Uncounted;
}

export function emptyReceipt(): Receipt {
  return { accepted: 0, duplicates: 0, rejected: [], uncounted: {} };
}

export function addReceipts(first: Receipt, second: Receipt): Receipt {
  const sum = {
    accepted: first.accepted + second.accepted,
    duplicates: first.duplicates + second.duplicates,
    rejected: [...first.rejected, ...second.rejected],
    uncounted: { ...first.uncounted },
  };
  for (const [reason, records] of Object.entries(second.uncounted))
    noteUncounted(sum, reason as UncountedReason, records);
  return sum;
}

export function noteUncounted({ uncounted }: Receipt, reason: UncountedReason, records = 1): void {
  uncounted[reason] = (uncounted[reason] ?? 0) + records;
}
