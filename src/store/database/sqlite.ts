import {
  type CompiledQuery,
  type DatabaseConnection,
  type Dialect,
  type Driver,
  Kysely,
  type QueryResult,
  SqliteAdapter,
  SqliteIntrospector,
  SqliteQueryCompiler,
} from "kysely";
import type { Tables } from "../schema.ts";
import type { Connection } from "./connection.ts";
import { guardedDialect } from "./guarded-dialect.ts";
import { isOutage, openSqliteFile, type SqliteFile, type WriteTransaction } from "./sqlite-file.ts";

/** Kysely's handle for one statement, or for one transaction. */
interface Session extends DatabaseConnection {
  transaction: WriteTransaction | null;
}

function createSession(file: SqliteFile): Session {
  const session: Session = {
    transaction: null,
    async executeQuery<Row>(query: CompiledQuery): Promise<QueryResult<Row>> {
      if (session.transaction) return session.transaction.run<Row>(query);
      if (file.isRead(query)) return file.read<Row>(query);
      // A write outside a transaction gets one of its own, so that it locks and commits as the others do.
      const transaction = await file.begin();
      try {
        const result = transaction.run<Row>(query);
        await transaction.commit();
        return result;
      } finally {
        transaction.end();
      }
    },
    streamQuery(): never {
      throw new Error("Read a page at a time. A stream would hold the one connection.");
    },
  };
  return session;
}

function createDriver(file: SqliteFile): Driver {
  const end = async (session: Session): Promise<void> => {
    session.transaction?.end();
    session.transaction = null;
  };
  return {
    init: async () => {},
    acquireConnection: async () => createSession(file),
    async beginTransaction(session: Session): Promise<void> {
      session.transaction = await file.begin();
    },
    commitTransaction: async (session: Session) => session.transaction?.commit(),
    rollbackTransaction: end,
    releaseConnection: end,
    destroy: () => file.close(),
  };
}

export function connectSqlite(path: string): Connection {
  const file = openSqliteFile(path);
  const dialect: Dialect = {
    createDriver: () => createDriver(file),
    // So that a crash during a migration leaves none of it.
    createAdapter: () => Object.create(new SqliteAdapter(), { supportsTransactionalDdl: { value: true } }),
    createQueryCompiler: () => new SqliteQueryCompiler(),
    createIntrospector: (db) => new SqliteIntrospector(db),
  };
  return {
    engine: "sqlite",
    db: new Kysely<Tables>({ dialect: guardedDialect(dialect, isOutage) }),
    // The transaction already holds the whole file.
    lock: async () => {},
    broadcast: () => {},
    rewriteFile: () => file.rewrite(),
    emptyLog: () => file.emptyLog(),
    close: () => file.close(),
  };
}
