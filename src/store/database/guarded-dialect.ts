import type { CompiledQuery, DatabaseConnection, Dialect, Driver, QueryResult } from "kysely";
import { messageOf } from "../../core/refusal.ts";

/** The database cannot be reached, or cannot work. Nothing that was being written may be acknowledged. */
export class DatabaseError extends Error {}

/** False for an error that a wrong statement caused, which a retry will not fix. */
type IsOutage = (error: unknown) => boolean;

interface GuardedConnection extends DatabaseConnection {
  inner: DatabaseConnection;
}

/** A dialect whose driver, and nothing else, throws {@link DatabaseError}. */
export function guardedDialect(dialect: Dialect, isOutage: IsOutage): Dialect {
  return {
    createDriver: () => guardedDriver(dialect.createDriver(), isOutage),
    createAdapter: () => dialect.createAdapter(),
    createQueryCompiler: () => dialect.createQueryCompiler(),
    createIntrospector: (db) => dialect.createIntrospector(db),
  };
}

function guardedDriver(driver: Driver, isOutage: IsOutage): Driver {
  const outage = (error: unknown): never => {
    throw new DatabaseError(messageOf(error), { cause: error });
  };
  const classify = (error: unknown): never => {
    if (isOutage(error)) outage(error);
    throw error;
  };
  return {
    init: () => driver.init(),
    async acquireConnection(): Promise<GuardedConnection> {
      const inner = await driver.acquireConnection().catch(outage);
      return {
        inner,
        executeQuery: <Row>(query: CompiledQuery): Promise<QueryResult<Row>> =>
          inner.executeQuery<Row>(query).catch(classify),
        streamQuery: (query, chunkSize) => inner.streamQuery(query, chunkSize),
      };
    },
    beginTransaction: ({ inner }: GuardedConnection, settings) =>
      driver.beginTransaction(inner, settings).catch(classify),
    commitTransaction: ({ inner }: GuardedConnection) => driver.commitTransaction(inner).catch(classify),
    // It fails only when the connection is gone.
    rollbackTransaction: ({ inner }: GuardedConnection) => driver.rollbackTransaction(inner).catch(outage),
    releaseConnection: ({ inner }: GuardedConnection) => driver.releaseConnection(inner),
    destroy: () => driver.destroy(),
  };
}
