import type { Db } from "./schema.ts";

/** A small value that must outlast a restart, such as a chat thread's id or how far a poll has come. */
export interface Mark<Value> {
  get(db: Db): Promise<Value | null>;
  set(db: Db, value: Value): Promise<void>;
}

export function mark<Value>(...parts: (string | number)[]): Mark<Value> {
  const name = parts.join(" ");
  return {
    async get(db: Db): Promise<Value | null> {
      const row = await db.selectFrom("marks").select("value").where("name", "=", name).executeTakeFirst();
      return row ? (JSON.parse(row.value) as Value) : null;
    },
    async set(db: Db, content: Value): Promise<void> {
      const value = JSON.stringify(content);
      await db
        .insertInto("marks")
        .values({ name, value })
        .onConflict((conflict) => conflict.column("name").doUpdateSet({ value }))
        .execute();
    },
  };
}
