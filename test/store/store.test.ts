import { statSync } from "node:fs";
import { sql } from "kysely";
import { expect, it } from "vitest";
import { takeLease } from "../../src/store/lease.ts";
import { openStore } from "../../src/store/store.ts";
import { freshDatabase, freshStore, postgresUrl, silent } from "../support/database.ts";
import { scratchFile } from "../support/files.ts";
import { freePort } from "../support/port.ts";

it("a transaction that fails leaves no row and sends no signal", async () => {
  const store = await freshStore();
  const heard = [];
  store.listen((signal) => heard.push(signal));
  const failing = store.write(["a"], async ({ db, signal }) => {
    await takeLease(db, "one", 0, 100);
    signal({ topic: "agent", agent: "a" });
    throw new Error("midway");
  });
  await expect(failing).rejects.toThrow("midway");
  expect([await store.read((db) => takeLease(db, "two", 0, 100)), heard]).toEqual([true, []]);
});

it("the lease has one holder until it expires", async () => {
  const store = await freshStore();
  const take = (holder, now) => store.read((db) => takeLease(db, holder, now, now + 100));
  expect([
    await take("a", 0),
    await take("b", 50),
    await take("a", 60),
    await take("b", 159),
    await take("b", 160),
  ]).toEqual([true, false, true, false, true]);
});

it("a database of a newer version is refused", async () => {
  const database = await freshDatabase();
  const store = await openStore(database, silent);
  await store.read((db) => sql`insert into kysely_migration values ('999-future', '2999')`.execute(db));
  await store.close();
  await expect(openStore(database, silent)).rejects.toThrow("written by a newer version");
});

it("what cannot be opened is refused by its cause, and without its password", async () => {
  await expect(openStore(scratchFile("notes.db", "plain text ".repeat(100)), silent)).rejects.toThrow(
    "not a database",
  );
  await expect(openStore("mysql://user:hunter2@127.0.0.1/db", silent)).rejects.toThrow(
    /^The database must be a postgres/,
  );
  const refused = await openStore(`postgres://user:hunter2@127.0.0.1:${await freePort()}/db`, silent).catch(
    String,
  );
  expect(refused).toMatch(/ECONNREFUSED/);
  expect(refused).not.toContain("hunter2");
});

it.skipIf(postgresUrl)("a new SQLite file is its owner's alone", async () => {
  const database = await freshDatabase();
  await (await openStore(database, silent)).close();
  expect(statSync(database).mode & 0o777).toBe(0o600);
});
