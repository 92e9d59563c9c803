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
  const reserve = ({ agent, id }: { agent: string; id: string }, until: number): Promise<Transcript | null> =>
    store.transaction([agent], async ({ db }) => {
      const transcript = await findTranscript(db, agent, id, now);
      if (!transcript || transcript.review) return null;
      const { reserved } = transcript;
      const isOwn = reserved?.by === reader;
      const isFree = !reserved || reserved.until <= now;
      if (!isOwn && !(isFree && until > now)) return null;
      await saveTranscript(db, { ...transcript, reserved: { by: reader, until } }, true);
      return transcript;
    });

  if (cursor) await reserve(readReviewCursor(cursor), now);
  for (let after = cursor; ; ) {
    const found = await store.read((db) => nextForReview(db, { agents, cursor: after }, now));
    if (!found.next || !found.cursor || (await reserve(found.next, now + RESERVED_MS))) return found;
    after = found.cursor;
  }
}
