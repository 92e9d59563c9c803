import { randomUUID } from "node:crypto";
import { join } from "node:path";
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
