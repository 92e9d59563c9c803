import type { Db } from "./schema.ts";

const LEADER = "leader";

/** Takes or renews the leader's lease, and says whether the holder now has it. */
export async function takeLease(db: Db, holder: string, now: number, expiresAt: number): Promise<boolean> {
  const taken = await db
    .insertInto("leases")
    .values({ name: LEADER, holder, expires_at: expiresAt })
    .onConflict((conflict) =>
      conflict
        .column("name")
        .doUpdateSet({ holder, expires_at: expiresAt })
        .where((is) => is.or([is("leases.holder", "=", holder), is("leases.expires_at", "<=", now)])),
    )
    .returning("holder")
    .execute();
  return taken.length > 0;
}

export async function releaseLease(db: Db, holder: string): Promise<void> {
  await db.deleteFrom("leases").where("name", "=", LEADER).where("holder", "=", holder).execute();
}
