import { closeSync, fdatasync, openSync } from "node:fs";
import { promisify } from "node:util";
import { DatabaseSync, type StatementSyncInstance } from "@photostructure/sqlite";
import type { CompiledQuery, QueryResult } from "kysely";
import { LRUCache } from "lru-cache";
import { messageOf } from "../../core/refusal.ts";
import { createPacer } from "../../core/time/slices.ts";
import { DatabaseError } from "./guarded-dialect.ts";
import { createMutex } from "./mutex.ts";
import { createSqliteThread } from "./sqlite-thread.ts";

// The driver is synchronous. Statements run on this thread, since each would otherwise wait for a turn of a busy
// event loop. Whatever waits for the disk runs on another: the sync of each commit, checkpoints and rewrites.

/** A wait for another process's lock blocks the event loop, so it is short. */
const BUSY_TIMEOUT_MS = 1000;
const CACHED_STATEMENTS = 500;
/** 64 MB of log. A page that many commits changed is then copied to the file only once. */
export const PAGES_IN_LOG = 16_000;

export const PRAGMAS = `
  pragma busy_timeout = ${BUSY_TIMEOUT_MS};
  pragma journal_mode = wal;
  pragma synchronous = full;
  pragma secure_delete = on;
  pragma cache_size = -32000`;

/** SQLite's result codes: https://sqlite.org/rescode.html */
export const OUTAGE_CODES = {
  busy: 5,
  locked: 6,
  noMemory: 7,
  readOnly: 8,
  inputOutput: 10,
  corrupt: 11,
  full: 13,
  cannotOpen: 14,
  protocol: 15,
  notADatabase: 26,
};

/** The low byte of an extended code is its primary one. */
export function resultCodeOf(error: unknown): number {
  return ((error as { errcode?: number }).errcode ?? 0) & 0xff;
}

export function isOutage(error: unknown): boolean {
  return Object.values(OUTAGE_CODES).includes(resultCodeOf(error));
}

export interface WriteTransaction {
  run<Row>(query: CompiledQuery): QueryResult<Row>;
  /** Resolves once it is on disk. */
  commit(): Promise<void>;
  /** Rolls back what was not committed, and lets the next one in. */
  end(): void;
}

export interface SqliteFile {
  isRead(query: CompiledQuery): boolean;
  read<Row>(query: CompiledQuery): Promise<QueryResult<Row>>;
  begin(): Promise<WriteTransaction>;
  /** Builds the file again from its rows. Reads go on meanwhile, and writes wait. */
  rewrite(): Promise<void>;
  /** False if another program's read keeps the log in use. */
  emptyLog(): Promise<boolean>;
  /** Waits for what is under way. */
  close(): Promise<void>;
}

interface Prepared {
  statement: StatementSyncInstance;
  hasRows: boolean;
}

export function openSqliteFile(path: string): SqliteFile {
  // It will hold users' ids and error messages, so only its owner may read it.
  closeSync(openSync(path, "a", 0o600));
  const database = new DatabaseSync(path);
  // With `normal`, SQLite leaves out only the sync of the log after a commit, which `commit` below makes itself.
  database.exec(`${PRAGMAS}; pragma synchronous = normal; pragma wal_autocheckpoint = 0`);
  const thread = createSqliteThread(path, PRAGMAS);
  const statements = new LRUCache<string, Prepared>({ max: CACHED_STATEMENTS });
  // A writer takes both, in this order. So one that waits for the other thread keeps no reader waiting.
  const writing = createMutex();
  const connection = createMutex();
  // SQLite answers at once, so work that awaits only SQLite would never let the event loop turn.
  const pace = createPacer();
  let logDescriptor: number | undefined;
  let hasFailedSync = false;

  const prepare = (text: string): Prepared => {
    let prepared = statements.get(text);
    if (!prepared) {
      const statement = database.prepare(text);
      prepared = { statement, hasRows: statement.columns().length > 0 };
      statements.set(text, prepared);
    }
    return prepared;
  };

  const run = <Row>({ sql, parameters }: Pick<CompiledQuery, "sql" | "parameters">): QueryResult<Row> => {
    const { statement, hasRows } = prepare(sql);
    if (hasRows) return { rows: statement.all(...parameters) as Row[] };
    return { rows: [], numAffectedRows: BigInt(statement.run(...parameters).changes) };
  };

  const syncLog = async (): Promise<void> => {
    try {
      // SQLite holds no lock on the log itself, so a descriptor of our own cannot release one.
      logDescriptor ??= openSync(`${database.location()}-wal`, "r+");
      await promisify(fdatasync)(logDescriptor);
    } catch (error) {
      hasFailedSync = true;
      throw new DatabaseError(messageOf(error), { cause: error });
    }
  };

  const emptyLog = async (): Promise<boolean> => {
    const row = await thread.run("pragma wal_checkpoint(truncate)");
    return row?.busy === 0;
  };

  /** A second sync would pass without writing what the first one lost. A checkpoint does write it. */
  const recoverFromFailedSync = async (): Promise<void> => {
    if (!(await emptyLog())) throw new DatabaseError("A write to the disk failed, and the log is in use.");
    hasFailedSync = false;
  };

  /** One that fails is tried again after the next commit. */
  const checkpointIfDue = async (): Promise<void> => {
    const { log, checkpointed } = prepare("pragma wal_checkpoint(noop)").statement.get();
    if (log - checkpointed >= PAGES_IN_LOG) await thread.run("pragma wal_checkpoint(passive)");
  };

  const begin = async (): Promise<WriteTransaction> => {
    const stopWriting = await writing.lock();
    let release = (): void => {};
    let isCommitted = false;
    const end = (): void => {
      // On a full disk SQLite has rolled back by itself, and the error of a second rollback would hide that cause.
      if (database.isOpen && database.isTransaction) database.exec("rollback");
      const checkpoint = isCommitted ? checkpointIfDue() : Promise.resolve();
      release();
      checkpoint.then(stopWriting, stopWriting);
    };
    try {
      if (hasFailedSync) await recoverFromFailedSync();
      release = await connection.lock();
      await pace();
      // The write lock comes first. A transaction that read before another process wrote could not write at all.
      database.exec("begin immediate");
    } catch (error) {
      release();
      stopWriting();
      throw error;
    }
    return {
      run,
      async commit(): Promise<void> {
        database.exec("commit");
        // The connection is still held, so nothing reads what a crash could take back.
        await syncLog();
        isCommitted = true;
      },
      end,
    };
  };

  return {
    isRead: ({ sql, query }) => prepare(sql).hasRows && !("returning" in query),
    read: (query) =>
      connection.run(async () => {
        await pace();
        return run(query);
      }),
    begin,
    rewrite: () =>
      writing.run(async () => {
        try {
          await thread.run("vacuum");
        } catch (error) {
          // It may have filled the disk with a log that nothing needs.
          await emptyLog();
          throw error;
        }
      }),
    emptyLog: () => writing.run(emptyLog),
    close: () =>
      writing.run(async () => {
        await thread.stop();
        await connection.run(async () => {
          if (database.isOpen) database.close();
          if (logDescriptor !== undefined) closeSync(logDescriptor);
          logDescriptor = undefined;
        });
      }),
  };
}
