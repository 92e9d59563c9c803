import { among, upsert } from "./database/statements.ts";
import type { Db, WritableDb } from "./schema.ts";

/** A small value that must outlast a restart, such as a chat thread's id or how far a poll has come. */
export interface StoredValue<Value> {
  name: string;
  get(db: Db): Promise<Value | null>;
  /** One that is about a rollout must name it, so that it expires once the rollout has ended. */
  set(db: WritableDb, value: Value, rolloutId?: string): Promise<void>;
}

/** A value about one agent has the agent's name as its second part, so that it is removed with the agent. */
export function storedValue<Value>(...parts: (string | number)[]): StoredValue<Value> {
  const name = parts.join(" ");
  return {
    name,
    async get(db: Db): Promise<Value | null> {
      const row = await db
        .selectFrom("stored_values")
        .select("value")
        .where("name", "=", name)
        .executeTakeFirst();
      return row ? (JSON.parse(row.value) as Value) : null;
    },
    set(db: WritableDb, value: Value, rolloutId?: string): Promise<void> {
      return writeStoredValues(db, [{ name, value, rolloutId }]);
    },
  };
}

/** Sets values whose names differ, together. */
export function writeStoredValues(
  db: WritableDb,
  values: { name: string; value: unknown; rolloutId: string | undefined }[],
): Promise<void> {
  const rows = values.map(({ name, value, rolloutId }) => ({
    name,
    value: JSON.stringify(value),
    rollout_id: rolloutId ?? null,
  }));
  return upsert(db, "stored_values", rows, { key: ["name"] });
}

/** The values of those that are set, by name, in one statement. */
export async function readStoredValues<Value>(
  db: Db,
  values: StoredValue<Value>[],
): Promise<Map<string, Value>> {
  const names = values.map(({ name }) => name);
  const rows = await db
    .selectFrom("stored_values")
    .select(["name", "value"])
    .where(among(db, "name", names))
    .execute();
  return new Map(rows.map(({ name, value }) => [name, JSON.parse(value) as Value]));
}
