import { statSync } from "node:fs";
import { DatabaseSync } from "@photostructure/sqlite";
import { sql } from "kysely";
import { describe, expect, it, onTestFinished } from "vitest";
import { openStore } from "../../src/store/store.ts";
import { storedValue } from "../../src/store/stored-values.ts";
import { freshDatabase, freshStore, postgresUrl, silent } from "../support/database.ts";

describe.skipIf(postgresUrl)("SQLite", () => {
  it("is 3.51.3 or later, in which a checkpoint beside a commit no longer corrupts the file", async () => {
    const store = await freshStore();
    const { rows } = await store.write((db) => sql`select sqlite_version() as version`.execute(db));
    expect(rows[0].version.localeCompare("3.51.3", "en", { numeric: true })).toBeGreaterThanOrEqual(0);
  });

  it("keeps its log near 64 MB, however much is written", async () => {
    const database = await freshDatabase();
    const store = await openStore(database, silent);
    onTestFinished(() => store.close());
    for (let write = 0; write < 40; write++)
      await store.write((db) => storedValue("note").set(db, String(write % 10).repeat(4e6)));
    expect(statSync(`${database}-wal`).size).toBeLessThan(80e6);
    const other = new DatabaseSync(database);
    onTestFinished(() => other.close());
    expect(other.prepare("pragma integrity_check").get()).toEqual({ integrity_check: "ok" });
  });

  it("starts no thread once it is closed", async () => {
    const store = await freshStore();
    await store.close();
    await expect(store.emptyLog()).rejects.toThrow("closed");
  });

  it("answers reads while its file is rewritten, and takes the writes that waited after it", async () => {
    const store = await freshStore();
    const note = storedValue("note");
    await store.write((db) => note.set(db, "first"));
    const order = [];
    await Promise.all([
      store.rewriteFile().then(() => order.push("rewritten")),
      store.write((db) => note.set(db, "second")).then(() => order.push("written")),
      store.read(note.get).then((value) => order.push(`read ${value}`)),
    ]);
    expect(order).toEqual(["read first", "rewritten", "written"]);
  });
});
