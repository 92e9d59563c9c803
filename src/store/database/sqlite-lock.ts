import { existsSync, realpathSync } from "node:fs";
import { DatabaseSync } from "@photostructure/sqlite";
import { messageOf, Refusal } from "../../core/refusal.ts";
import { OUTAGE_CODES, resultCodeOf } from "./sqlite-file.ts";

/** Long enough for a server that is stopping to finish. */
const WAIT_MS = 5000;

/**
 * Keeps other servers off a SQLite file until the returned function is called, or the process ends in any way.
 * Two servers on one file would not hear each other's signals, and each would block on the other's writes.
 */
export function lockSqliteFile(path: string): () => void {
  try {
    const lock = new DatabaseSync(`${existsSync(path) ? realpathSync(path) : path}-lock`);
    lock.exec(`pragma busy_timeout = ${WAIT_MS}; pragma journal_mode = off; begin exclusive`);
    return () => lock.close();
  } catch (error) {
    const isTaken = resultCodeOf(error) === OUTAGE_CODES.busy;
    const why = isTaken ? "another server is using it. Several replicas need PostgreSQL." : messageOf(error);
    throw new Refusal("invalid", `Cannot open ${path}: ${why}`);
  }
}
