import type { IntakeEntry } from "./apply-records.ts";
import { DEFAULT_JUDGE, REPLY_PART } from "./records.ts";

// What is stored in place of an entry that cannot be.

/** Null if it has no transcript to leave out. */
export function withoutTranscript(entry: IntakeEntry): IntakeEntry | null {
  if (entry.kind !== "interaction" || !entry.record.transcript) return null;
  return { ...entry, record: { ...entry.record, transcript: null } };
}

/** A note that the record was refused, so that the gate counts its loss. Null for what comes alone, and is retried. */
export function refusalOf({ kind, record, index }: IntakeEntry): IntakeEntry | null {
  const refuse = (interactionId: string, variant: string | null | undefined, part: string): IntakeEntry => ({
    index,
    kind: "refused",
    record: { interactionId, variant, part },
  });
  switch (kind) {
    case "interaction":
      return refuse(record.id, record.variant, REPLY_PART);
    case "score":
      return refuse(record.interactionId, record.variant, record.judge ?? DEFAULT_JUDGE);
    case "metric":
    case "error":
    case "refused":
      // No judge's score is lost, so it counts only for as long as the reply is missing too.
      return refuse(record.interactionId, record.variant, REPLY_PART);
    case "panel":
    case "assignments":
      return null;
  }
}
