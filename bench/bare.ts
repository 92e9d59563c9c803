import { DatabaseSync } from "@photostructure/sqlite";
import pg from "pg";
import { newInteraction } from "../src/core/measure/evidence/interaction.ts";
import { createLog } from "../src/server/log.ts";
import { PAGES_IN_LOG, PRAGMAS } from "../src/store/database/sqlite-file.ts";
import { openStore } from "../src/store/store.ts";

const COLUMNS = "agent, id, served_at, rollout_id, arm, rank, content";

/** The row that the server stores for a score. */
export function rowOf(
  { interactionId: id, variant, subject, score },
  rolloutId,
  at = Date.now(),
  agent = "bench",
) {
  const arm = variant === "v2" ? "canary" : "baseline";
  const content = {
    ...newInteraction(id, at),
    variant,
    subject,
    scores: [{ judge: "default", score }],
    place: { rolloutId, step: 1, arm },
  };
  return [agent, id, at, rolloutId, arm, score, JSON.stringify(content)];
}

/** The driver alone, on the server's own table, indexes and settings: one prepared insert, and so one commit, a call. */
export async function bareInserter(database, size, sqlitePragmas = "") {
  await (await openStore(database, createLog("silent"))).close();
  const insert = (storedValue) => {
    const rows = Array.from(
      { length: size },
      (_, row) => `(${COLUMNS.split(", ").map((_, column) => storedValue(row * 7 + column + 1))})`,
    );
    return `insert into interactions (${COLUMNS}) values ${rows}`;
  };
  if (database.startsWith("postgres")) {
    const client = new pg.Client(database);
    await client.connect();
    const text = insert((index) => `$${index}`);
    return {
      insert: (rows) => client.query({ name: "insert", text, values: rows.flat() }),
      close: () => client.end(),
    };
  }
  const file = new DatabaseSync(database);
  file.exec(`${PRAGMAS}; pragma wal_autocheckpoint = ${PAGES_IN_LOG}; ${sqlitePragmas}`);
  const statement = file.prepare(insert(() => "?"));
  return { insert: (rows) => statement.run(...rows.flat()), close: () => file.close() };
}
