import { defaultPolicy } from "../policy/policy.ts";
import type { Rollout } from "../rollout/rollout.ts";
import { firstHeard, type Interaction, mergeReply, mergeScore } from "./interaction.ts";
import { enter, type OpenWindow, place, type Uncounted, whyUncounted } from "./ledger.ts";
import type { InteractionRecord, ScoreRecord } from "./records.ts";

/** A valid record, with its index in the request. */
export type Entry = { index: number } & (
  | { kind: "interaction"; record: InteractionRecord }
  | { kind: "score"; record: ScoreRecord }
);

export interface Receipt {
  accepted: number;
  duplicates: number;
  rejected: { index: number; message: string }[];
  uncounted: Uncounted;
}

/** What a commit has loaded of one agent, and changes in place. */
export interface Books {
  /** The rollout that started last. */
  rollout: Rollout | null;
  open: OpenWindow | null;
  interactions: Map<string, Interaction>;
  changed: Map<string, Interaction>;
}

export function interactionIdOf(entry: Entry): string {
  return entry.kind === "score" ? entry.record.interactionId : entry.record.id;
}

/** Takes one request's records into the books. `now` is when the request arrived. */
export function absorb(books: Books, entries: Entry[], now: number): Receipt {
  const receipt: Receipt = { accepted: 0, duplicates: 0, rejected: [], uncounted: {} };
  const { scale } = books.rollout?.policy ?? defaultPolicy;
  for (const entry of entries) {
    const id = interactionIdOf(entry);
    const before = books.changed.get(id) ?? books.interactions.get(id) ?? firstHeard(id, now);
    const merge =
      entry.kind === "score" ? mergeScore(before, entry.record, scale) : mergeReply(before, entry.record);
    if (merge.kind === "duplicate") {
      receipt.duplicates++;
      continue;
    }
    if (merge.kind === "rejected") receipt.rejected.push({ index: entry.index, message: merge.message });
    if (!merge.interaction) continue;

    const after = place(before, merge.interaction, books.rollout);
    books.changed.set(id, after);
    if (books.open) enter(books.open, before, after, now);
    if (merge.kind === "accepted") {
      receipt.accepted++;
      const reason = whyUncounted(after, books.open);
      if (reason) receipt.uncounted[reason] = (receipt.uncounted[reason] ?? 0) + 1;
    }
  }
  return receipt;
}
