import { execFileSync } from "node:child_process";
import { randomUUID } from "node:crypto";
import { join } from "node:path";
import { sql } from "kysely";
import pg from "pg";
import { inject, onTestFinished } from "vitest";
import { createLog } from "../../src/server/log.ts";
import { openStore } from "../../src/store/store.ts";
import { scratchFolder } from "./files.ts";

export const silent = createLog("silent");
export const postgresUrl = inject("postgresUrl");

/** An empty database of the kind under test: a SQLite file, or a private schema in PostgreSQL. */
export async function freshDatabase() {
  if (!postgresUrl) return join(scratchFolder(), "test.db");
  const schema = `test_${randomUUID().replaceAll("-", "")}`;
  const client = new pg.Client(postgresUrl);
  await client.connect();
  await client.query(`create schema ${schema}`);
  await client.end();
  return `${postgresUrl}?options=${encodeURIComponent(`-c search_path=${schema}`)}`;
}

export async function freshStore() {
  const store = await openStore(await freshDatabase(), silent);
  onTestFinished(() => store.close());
  return store;
}

/** The tables with a row that matches, as JSON. */
export async function tablesHolding(database, pattern) {
  const store = await openStore(database, silent);
  const holding = [];
  await store.write(async (db) => {
    for (const name of new Set((await db.introspection.getTables()).map((table) => table.name))) {
      const { rows } = await sql`select * from ${sql.table(name)}`.execute(db);
      if (pattern.test(JSON.stringify(rows))) holding.push(name);
    }
  });
  await store.close();
  return holding.sort();
}

/** Whether SQLite's file or its log holds a match anywhere, in a row or not. PostgreSQL's files are not ours to clear. */
export function filesHold(database, pattern) {
  if (postgresUrl) return false;
  // By another process: closing a file in this one would drop the locks that the server has on it.
  const bytes = execFileSync("cat", [database, `${database}-wal`], {
    encoding: "latin1",
    maxBuffer: 2 ** 28,
  });
  return pattern.test(bytes);
}
