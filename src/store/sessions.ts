import type { Db, WritableDb } from "./schema.ts";

/** Who signed in. What they may do is worked out for each request, from the config as it is then. */
export type SignedIn =
  | { kind: "token"; proof: string; tokenHint?: string }
  | { kind: "person"; issuer: string; name: string; groups: string[]; email?: string; domain?: string };

export async function addSession(
  db: WritableDb,
  id: string,
  signedIn: SignedIn,
  expiresAt: number,
): Promise<void> {
  await db
    .insertInto("sessions")
    .values({ id, expires_at: expiresAt, content: JSON.stringify(signedIn) })
    .execute();
}

export async function findSession(db: Db, id: string, now: number): Promise<SignedIn | null> {
  const row = await db
    .selectFrom("sessions")
    .select("content")
    .where("id", "=", id)
    .where("expires_at", ">", now)
    .executeTakeFirst();
  return row ? (JSON.parse(row.content) as SignedIn) : null;
}

export async function listSessions(db: Db): Promise<{ id: string; signedIn: SignedIn }[]> {
  const rows = await db.selectFrom("sessions").select(["id", "content"]).execute();
  return rows.map(({ id, content }) => ({ id, signedIn: JSON.parse(content) as SignedIn }));
}

export async function removeSession(db: WritableDb, id: string): Promise<void> {
  await db.deleteFrom("sessions").where("id", "=", id).execute();
}

export async function removeAllSessions(db: WritableDb): Promise<void> {
  await db.deleteFrom("sessions").execute();
}
