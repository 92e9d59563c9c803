import { interactionDigest, subjectDigest } from "../core/erasure/digests.ts";
import { rowsByKey, upsert } from "./database/statements.ts";
import type { Db, WritableDb } from "./schema.ts";

// The list of what was erased, by digest, in which a late writer looks before it stores anything.

export function noteErasedSubject(db: WritableDb, subject: string, at: number): Promise<void> {
  return upsert(db, "erased", [{ digest: subjectDigest(subject), at }], { key: ["digest"] });
}

export function noteErasedIds(db: WritableDb, agent: string, ids: string[], at: number): Promise<void> {
  const rows = [...new Set(ids)].map((id) => ({ digest: interactionDigest(agent, id), at }));
  return upsert(db, "erased", rows, { key: ["digest"] });
}

export async function hasAnyErased(db: Db): Promise<boolean> {
  return (await db.selectFrom("erased").select("at").limit(1).executeTakeFirst()) !== undefined;
}

/** Those of an agent's interaction ids that were erased. */
export async function erasedIds(db: Db, agent: string, ids: Iterable<string>): Promise<Set<string>> {
  return new Set((await findErased(db, ids, (id) => interactionDigest(agent, id))).keys());
}

/** Those of the subjects that were erased, with when. */
export function erasedSubjects(db: Db, subjects: Iterable<string>): Promise<Map<string, number>> {
  return findErased(db, subjects, subjectDigest);
}

async function findErased(
  db: Db,
  names: Iterable<string>,
  digestOf: (name: string) => string,
): Promise<Map<string, number>> {
  const byDigest = new Map([...names].map((name) => [digestOf(name), name]));
  const keys = [...byDigest.keys()].map((digest) => ({ digest }));
  const rows = await rowsByKey(db, "erased", keys, "at");
  return new Map(rows.map(({ digest, at }) => [String(byDigest.get(digest)), at]));
}
