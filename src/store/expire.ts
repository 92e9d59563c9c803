import { type Expression, type SqlBool, sql } from "kysely";
import type { Db, Tables } from "./schema.ts";

/** Small enough that SQLite, which answers without yielding, holds nothing up. */
export const EXPIRY_BATCH = 200;

/** Deletes a batch of the rows that match, by their key, and says whether there may be more. */
export async function deleteSome<Table extends keyof Tables>(
  db: Db,
  table: Table,
  key: (keyof Tables[Table] & string)[],
  where: Expression<SqlBool>,
): Promise<boolean> {
  const [name, columns] = [sql.table(table), sql.join(key.map((column) => sql.ref(column)))];
  const { numAffectedRows } = await sql`
    delete from ${name} where (${columns}) in (select ${columns} from ${name} where ${where} limit ${EXPIRY_BATCH})
  `.execute(db);
  return numAffectedRows === BigInt(EXPIRY_BATCH);
}
