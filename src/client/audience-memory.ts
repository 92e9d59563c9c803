import type { AudienceGroup } from "../core/decide/split/audience.ts";

const MAX_SUBJECTS = 100_000;

/** The group that each recent subject was last assigned in, so that a report need not repeat it. */
export interface AudienceMemory {
  note(subject: string, group: AudienceGroup | undefined): void;
  recall(subject: string | undefined): AudienceGroup | undefined;
}

export function createAudienceMemory(): AudienceMemory {
  // When the newer half is full, the older one is dropped whole.
  let newer = new Map<string, AudienceGroup>();
  let older = new Map<string, AudienceGroup>();
  return {
    note(subject: string, group: AudienceGroup | undefined): void {
      if (!group) {
        // Without an audience, what the last one said no longer holds.
        if (newer.size > 0) newer.clear();
        if (older.size > 0) older.clear();
        return;
      }
      if (newer.size >= MAX_SUBJECTS / 2) [older, newer] = [newer, new Map()];
      newer.set(String(subject), group);
    },
    recall: (subject) => newer.get(String(subject)) ?? older.get(String(subject)),
  };
}
