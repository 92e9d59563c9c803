import { interactionDigest, subjectDigest } from "../core/operate/erasure/digests.ts";
import { rowsByKey, upsert } from "./database/statements.ts";
import type { Db, WritableDb } from "./schema.ts";

// The list of what was erased, by digest, in which a late writer looks before it stores anything.

interface InteractionKey {
  agent: string;
  id: string;
}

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

/** Those of the interactions that were erased, of any agents, in one statement. */
export async function erasedKeys(db: Db, keys: InteractionKey[]): Promise<InteractionKey[]> {
  return [...(await findErased(db, keys, ({ agent, id }) => interactionDigest(agent, id))).keys()];
}

/** Those of an agent's interaction ids that were erased. */
export async function erasedIds(db: Db, agent: string, ids: string[]): Promise<Set<string>> {
  const keys = ids.map((id) => ({ agent, id }));
  return new Set((await erasedKeys(db, keys)).map(({ id }) => id));
}

/** Those of the subjects that were erased, with when. */
export function erasedSubjects(db: Db, subjects: string[]): Promise<Map<string, number>> {
  return findErased(db, subjects, subjectDigest);
}

async function findErased<Name>(
  db: Db,
  names: Name[],
  digestOf: (name: Name) => string,
): Promise<Map<Name, number>> {
  const byDigest = new Map(names.map((name) => [digestOf(name), name]));
  const keys = [...byDigest.keys()].map((digest) => ({ digest }));
  const rows = await rowsByKey(db, "erased", keys, "at");
  return new Map(rows.map(({ digest, at }) => [byDigest.get(digest) as Name, at]));
}
