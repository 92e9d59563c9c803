import type { Freeze } from "../core/decide/rollout/freeze.ts";
import type { ServerState } from "../core/decide/rollout/read-rollout.ts";
import { readOutages } from "./lease.ts";
import type { Db } from "./schema.ts";
import { readStoredValues, type StoredValue, storedValue } from "./stored-values.ts";

/** Why the built-in panel cannot work in full. The judge's job keeps it up to date, and the gate reads it. */
export const storedPanelFault: StoredValue<string | null> = storedValue("panel-fault");

/** Why its scores cannot be trusted. It is kept apart from the fault, which any transcript that is judged can clear. */
export const storedBlindPanel: StoredValue<string | null> = storedValue("panel-blind");

export const storedFreezeOfAll: StoredValue<Freeze | null> = storedValue("freeze");

export async function readServerState(db: Db, now: number): Promise<ServerState> {
  const stored = await readStoredValues<unknown>(db, [storedPanelFault, storedBlindPanel, storedFreezeOfAll]);
  const read = <Value>({ name }: StoredValue<Value | null>): Value | null =>
    (stored.get(name) as Value | undefined) ?? null;
  return {
    now,
    outages: await readOutages(db, now),
    panelFault: read(storedPanelFault),
    blindPanel: read(storedBlindPanel),
    freezeOfAll: read(storedFreezeOfAll),
  };
}

/** Throws if the database does not answer. */
export async function pingDatabase(db: Db): Promise<void> {
  await db.selectFrom("leases").select("name").execute();
}
