import type { Logger } from "pino";
import { messageOf, Refusal } from "../core/refusal.ts";
import type { Connection, Signal } from "./database/connection.ts";
import { type Engine, migrate } from "./migrations.ts";
import type { Db, WritableDb } from "./schema.ts";

export interface Transaction {
  db: WritableDb;
  /** Sent once the transaction has committed. */
  signal(signal: Signal): void;
}

export interface Store {
  engine: Engine;
  /** Runs statements that change nothing. Each sees what is committed when it runs. */
  read<Result>(work: (db: Db) => Promise<Result>): Promise<Result>;
  /** Runs statements that each commit by themselves, under no lock. */
  write<Result>(work: (db: WritableDb) => Promise<Result>): Promise<Result>;
  /** One transaction, in which no one else changes these agents or their evidence. */
  transaction<Result>(agents: string[], work: (transaction: Transaction) => Promise<Result>): Promise<Result>;
  /** Tells this replica and the others of what has been committed. */
  send(signals: Signal[]): void;
  /** Subscribes to the signals of this replica and of the others. Returns the way to stop. */
  listen(listener: (signal: Signal) => void): () => void;
  rewriteFile: Connection["rewriteFile"];
  emptyLog: Connection["emptyLog"];
  close(): Promise<void>;
}

/** Opens a PostgreSQL URL or a SQLite file, and brings its schema up to date. */
export async function openStore(database: string, log: Logger): Promise<Store> {
  const listeners = new Set<(signal: Signal) => void>();
  const notifyListeners = (signal: Signal): void => {
    for (const listener of listeners) listener(signal);
  };
  const connection = await connect(database, log, notifyListeners, ({ db, engine }) => migrate(db, engine));
  const send = (signals: Signal[]): void => {
    signals.forEach(notifyListeners);
    if (signals.length > 0) connection.broadcast(signals);
  };

  return {
    engine: connection.engine,
    send,
    read: async (work) => work(connection.db),
    write: async (work) => work(connection.db),
    async transaction<Result>(
      agents: string[],
      work: (transaction: Transaction) => Promise<Result>,
    ): Promise<Result> {
      const pending = new Map<string, Signal>();
      const result = await connection.db.transaction().execute(async (db) => {
        if (agents.length > 0) await connection.lock(db, agents);
        return work({ db, signal: (signal) => pending.set(JSON.stringify(signal), signal) });
      });
      send([...pending.values()]);
      return result;
    },
    listen(listener: (signal: Signal) => void): () => void {
      listeners.add(listener);
      return () => listeners.delete(listener);
    },
    rewriteFile: () => connection.rewriteFile(),
    emptyLog: () => connection.emptyLog(),
    close: () => connection.close(),
  };
}

/** Connects, and leaves the schema as it is: an older server may be running on it. */
export async function tryDatabase(database: string, log: Logger): Promise<void> {
  const connection = await connect(
    database,
    log,
    () => {},
    async () => {},
  );
  await connection.close();
}

/** Keeps other servers off a database that only one may write. Returns the way to let go. */
export async function claimDatabase(database: string): Promise<() => void> {
  if (engineOf(database) === "postgres") return () => {};
  return (await import("./database/sqlite-lock.ts")).lockSqliteFile(database);
}

function engineOf(database: string): Engine {
  if (/^postgres(ql)?:\/\//.test(database)) return "postgres";
  if (/^\w+:\/\/|password=/.test(database))
    throw new Refusal("invalid", "The database must be a postgres:// URL or the path of a file.");
  return "sqlite";
}

async function connect(
  database: string,
  log: Logger,
  notifyListeners: (signal: Signal) => void,
  prepare: (connection: Connection) => Promise<void>,
): Promise<Connection> {
  const isPostgres = engineOf(database) === "postgres";
  let connection: Connection | undefined;
  try {
    connection = isPostgres
      ? await (await import("./database/postgres.ts")).connectPostgres(database, log, notifyListeners)
      : (await import("./database/sqlite.ts")).connectSqlite(database);
    await prepare(connection);
    return connection;
  } catch (error) {
    await connection?.close();
    // A URL can hold a password.
    const name = isPostgres ? "the PostgreSQL database" : database;
    throw new Refusal("invalid", `Cannot open ${name}: ${messageOf(error)}`);
  }
}
