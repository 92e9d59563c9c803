import { sql } from "kysely";
import type { Quality } from "../core/decide/policy/scale.ts";
import type { PanelResult } from "../core/measure/judging/evaluation.ts";
import type { Message } from "../core/measure/transcript/message.ts";
import { subjectDigest } from "../core/operate/erasure/digests.ts";
import { among, rowsByKey } from "./database/statements.ts";
import { saveOwners } from "./owners.ts";
import { readCursor, toCursor } from "./page.ts";
import type { Db, WritableDb } from "./schema.ts";

/** The judges' reasoning can quote the user, so it is kept here, and expires with the transcript. */
export interface Transcript {
  agent: string;
  id: string;
  messages: Message[];
  result: PanelResult | null;
  /** `at` says on which day it was counted. Without it, that count cannot be taken back. */
  review: { quality: Quality; by: string; reader?: string; at?: number } | null;
  /** Who has been given it to grade, and until when nobody else is. */
  reserved?: { by: string; until: number };
}

export async function addTranscript(
  db: WritableDb,
  transcript: Transcript,
  { subject, expiresAt }: { subject: string | null; expiresAt: number },
): Promise<void> {
  const { agent, id } = transcript;
  await db
    .insertInto("transcripts")
    .values({ agent, id, expires_at: expiresAt, awaits_review: 0, content: JSON.stringify(transcript) })
    .onConflict((conflict) => conflict.doNothing())
    .execute();
  await saveOwners(db, agent, [{ id, owner: subjectDigest(subject), lifetime: { until: expiresAt } }]);
}

export async function saveTranscript(
  db: WritableDb,
  transcript: Transcript,
  awaitsReview: boolean,
): Promise<void> {
  await db
    .updateTable("transcripts")
    .set({ awaits_review: Number(awaitsReview), content: JSON.stringify(transcript) })
    .where("agent", "=", transcript.agent)
    .where("id", "=", transcript.id)
    .execute();
}

export async function findTranscript(
  db: Db,
  agent: string,
  id: string,
  now: number,
): Promise<Transcript | null> {
  const row = await db
    .selectFrom("transcripts")
    .select("content")
    .where("agent", "=", agent)
    .where("id", "=", id)
    .where("expires_at", ">", now)
    .executeTakeFirst();
  return row ? (JSON.parse(row.content) as Transcript) : null;
}

/** Up to `count` of an agent's transcripts: the one with this id, and its neighbours in the primary key. */
export async function transcriptsAround(
  db: Db,
  { agent, id }: { agent: string; id: string },
  count: number,
  now: number,
): Promise<Transcript[]> {
  const ofAgent = db
    .selectFrom("transcripts")
    .select("content")
    .where("agent", "=", agent)
    .where("expires_at", ">", now);
  const upTo = await ofAgent.where("id", "<=", id).orderBy("id", "desc").limit(count).execute();
  const after = await ofAgent
    .where("id", ">", id)
    .orderBy("id")
    .limit(count - upTo.length)
    .execute();
  return [...upTo, ...after].map(({ content }) => JSON.parse(content) as Transcript);
}

/** Those of some interactions that have a transcript. */
export async function idsWithTranscripts(db: Db, agent: string, ids: string[]): Promise<Set<string>> {
  const keys = ids.map((id) => ({ agent, id }));
  return new Set((await rowsByKey(db, "transcripts", keys, "expires_at")).map(({ id }) => id));
}

export function readReviewCursor(cursor: string): { expiresAt: number; agent: string; id: string } {
  const [expiresAt, agent = "", id = ""] = readCursor(cursor, /^(\d{1,15}) ([\w.-]+) (\P{Cc}+)$/u);
  return { expiresAt: Number(expiresAt), agent, id };
}

/** The oldest transcript that awaits a review, past `cursor`, and the cursor that skips it. */
export async function nextForReview(
  db: Db,
  { agents, cursor }: { agents: string[] | undefined; cursor: string | undefined },
  now: number,
): Promise<{ next: Transcript | null; cursor: string | null }> {
  let query = db
    .selectFrom("transcripts")
    .select(["expires_at", "agent", "id", "content"])
    .where("awaits_review", "=", 1)
    .where("expires_at", ">", now);
  if (agents) query = query.where(among(db, "agent", agents));
  if (cursor) {
    const { expiresAt, agent, id } = readReviewCursor(cursor);
    query = query.where(sql<boolean>`(expires_at, id, agent) > (${expiresAt}, ${id}, ${agent})`);
  }
  const row = await query.orderBy("expires_at").orderBy("id").orderBy("agent").limit(1).executeTakeFirst();
  if (!row) return { next: null, cursor: null };
  return {
    next: JSON.parse(row.content) as Transcript,
    cursor: toCursor(`${row.expires_at} ${row.agent} ${row.id}`),
  };
}

export async function removeTranscript(db: WritableDb, agent: string, id: string): Promise<void> {
  await db.deleteFrom("transcripts").where("agent", "=", agent).where("id", "=", id).execute();
}
