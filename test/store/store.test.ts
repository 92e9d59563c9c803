import { statSync } from "node:fs";
import { DatabaseSync } from "@photostructure/sqlite";
import { sql } from "kysely";
import { expect, it, onTestFinished } from "vitest";
import { HOUR } from "../../src/core/time/duration.ts";
import { DatabaseError } from "../../src/store/database/guarded-dialect.ts";
import { LEASE_MS, takeLease } from "../../src/store/lease.ts";
import { openStore } from "../../src/store/store.ts";
import { storedValue } from "../../src/store/stored-values.ts";
import { freshDatabase, freshStore, postgresUrl, silent } from "../support/database.ts";
import { scratchFile } from "../support/files.ts";
import { freePort } from "../support/port.ts";

it("a transaction that fails leaves no row and sends no signal", async () => {
  const store = await freshStore();
  const heard = [];
  store.listen((signal) => heard.push(signal));
  const failing = store.transaction(["a"], async ({ db, signal }) => {
    await storedValue("note").set(db, "written");
    signal({ topic: "agent", agent: "a" });
    throw new Error("midway");
  });
  await expect(failing).rejects.toThrow("midway");
  expect([await store.read(storedValue("note").get), heard]).toEqual([null, []]);
});

it("the lease has one holder until it expires by the database's clock, whatever the replicas' say", async () => {
  const store = await freshStore();
  const take = async (holder, now) => (await takeLease(store, { holder, now, isLeading: false })).isHeld;
  const age = (ms) =>
    store.transaction([], ({ db }) => sql`update leases set expires_at = expires_at - ${ms}`.execute(db));
  const now = Date.now();
  expect([await take("a", now), await take("b", now + 9 * HOUR), await take("a", now + HOUR)]).toEqual([
    true,
    false,
    true,
  ]);
  await age(LEASE_MS);
  expect([await take("b", now), await take("a", now + HOUR)]).toEqual([true, false]);
});

it("a fault of the program is not taken for an outage", async () => {
  const store = await freshStore();
  const faults = [
    () => Promise.reject(new RangeError("too deep")),
    (db) => sql`select no_such_column from stored_values`.execute(db),
  ];
  for (const fault of faults) {
    await expect(store.read(fault)).rejects.not.toBeInstanceOf(DatabaseError);
    await expect(store.transaction([], ({ db }) => fault(db))).rejects.not.toBeInstanceOf(DatabaseError);
  }
});

it("a database of a newer version is refused", async () => {
  const database = await freshDatabase();
  const store = await openStore(database, silent);
  await store.write((db) => sql`insert into kysely_migration values ('999-future', '2999')`.execute(db));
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

it.skipIf(postgresUrl)(
  "a write that found SQLite locked does not keep later ones from committing",
  async () => {
    const database = await freshDatabase();
    const store = await openStore(database, silent);
    onTestFinished(() => store.close());
    const other = new DatabaseSync(database);
    other.exec("begin immediate");
    await expect(store.write((db) => db.deleteFrom("jobs").execute())).rejects.toThrow("locked");
    other.exec("rollback");

    await store.transaction([], ({ db }) => storedValue("note").set(db, "written"));
    expect(await store.read(storedValue("note").get)).toBe("written");
  },
);

it("closing waits for a commit that is under way", async () => {
  const database = await freshDatabase();
  const store = await openStore(database, silent);
  let closed: Promise<void>;
  await store.transaction([], async ({ db }) => {
    await storedValue("note").set(db, "written");
    closed = store.close();
  });
  await closed;

  const reopened = await openStore(database, silent);
  onTestFinished(() => reopened.close());
  expect(await reopened.read(storedValue("note").get)).toBe("written");
});
