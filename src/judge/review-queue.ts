import { MINUTE } from "../core/time/duration.ts";
import type { Store } from "../store/store.ts";
import {
  findTranscript,
  nextForReview,
  readReviewCursor,
  saveTranscript,
  type Transcript,
} from "../store/transcripts.ts";

/** How long a transcript is kept from others after a person has been given it. */
const RESERVED_MS = 15 * MINUTE;

export interface ReviewRequest {
  reader: string;
  agents: string[] | undefined;
  /** The transcript that the reader is leaving. */
  cursor: string | undefined;
}

/** Reserves the oldest transcript past the cursor that nobody else has open, and frees the one that the reader leaves. */
export async function takeForReview(
  store: Store,
  { reader, agents, cursor }: ReviewRequest,
  now: number,
): Promise<{ next: Transcript | null; cursor: string | null }> {
  /** Sets when the reader's hold on an ungraded transcript ends, if `mayChange` allows. Says whether it did. */
  const holdUntil = (
    { agent, id }: { agent: string; id: string },
    until: number,
    mayChange: (transcript: Transcript) => boolean,
  ): Promise<boolean> =>
    store.transaction([agent], async ({ db }) => {
      const transcript = await findTranscript(db, agent, id, now);
      if (!transcript || transcript.review || !mayChange(transcript)) return false;
      await saveTranscript(db, { ...transcript, reserved: { by: reader, until } }, true);
      return true;
    });
  const isOwn = ({ reserved }: Transcript): boolean => reserved?.by === reader;
  const isAvailable = (transcript: Transcript): boolean =>
    isOwn(transcript) || (transcript.reserved?.until ?? 0) <= now;

  if (cursor) await holdUntil(readReviewCursor(cursor), now, isOwn);
  for (let after = cursor; ; ) {
    const found = await store.read((db) => nextForReview(db, { agents, cursor: after }, now));
    if (!found.next || !found.cursor) return found;
    if (await holdUntil(found.next, now + RESERVED_MS, isAvailable)) return found;
    after = found.cursor;
  }
}
