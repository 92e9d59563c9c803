import { defaultPolicy } from "../policy/policy.ts";
import type { Rollout } from "../rollout/rollout.ts";
import { firstHeard, type Interaction, mergeRefused, mergeReply, mergeScore } from "./interaction.ts";
import { enter, type OpenWindow, place, type Uncounted, whyUncounted } from "./ledger.ts";
import type { InteractionRecord, RefusedRecord, ScoreRecord } from "./records.ts";

/** A record, with its index in the request. */
export type Entry = { index: number } & (
  | { kind: "interaction"; record: InteractionRecord }
  | { kind: "score"; record: ScoreRecord }
  | { kind: "refused"; record: RefusedRecord }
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
  return entry.kind === "interaction" ? entry.record.id : entry.record.interactionId;
}

/** Takes one request's records into the books. `now` is when the request arrived. */
export function absorb(books: Books, entries: Entry[], now: number): Receipt {
  const receipt: Receipt = { accepted: 0, duplicates: 0, rejected: [], uncounted: {} };
  const { scale } = books.rollout?.policy ?? defaultPolicy;
  for (const entry of entries) {
    const id = interactionIdOf(entry);
    const before = books.changed.get(id) ?? books.interactions.get(id) ?? firstHeard(id, now);
    if (entry.kind === "refused") {
      const noted = mergeRefused(before, entry.record);
      if (noted) keep(books, before, noted, now);
      continue;
    }
    const merge =
      entry.kind === "score" ? mergeScore(before, entry.record, scale) : mergeReply(before, entry.record);
    if (merge.kind === "duplicate") {
      receipt.duplicates++;
    } else if (merge.kind === "rejected") {
      receipt.rejected.push({ index: entry.index, message: merge.message });
      if (merge.interaction) keep(books, before, merge.interaction, now);
    } else {
      receipt.accepted++;
      const reason = whyUncounted(keep(books, before, merge.interaction, now), books.open);
      if (reason) receipt.uncounted[reason] = (receipt.uncounted[reason] ?? 0) + 1;
    }
  }
  return receipt;
}

function keep(books: Books, before: Interaction, merged: Interaction, now: number): Interaction {
  const after = place(before, merged, books.rollout);
  books.changed.set(after.id, after);
  if (books.open) enter(books.open, before, after, now);
  return after;
}
