import { randomUUID } from "node:crypto";
import { type DatabaseIntrospector, Kysely, PostgresDialect, sql, type TableMetadata } from "kysely";
import pg from "pg";
import type { Logger } from "pino";
import { murmur3 } from "../../core/decide/split/hash.ts";
import type { Tables, WritableDb } from "../schema.ts";
import type { Connection, Signal } from "./connection.ts";
import { guardedDialect } from "./guarded-dialect.ts";
import { chooseTls } from "./postgres-tls.ts";

const RECONNECT_MS = 1000;

/** The SQLSTATE classes of a wrong statement: unsupported, cardinality, bad data, a broken constraint, syntax, too complex. */
const STATEMENT_FAULT = /^(0A|21|22|23|42|54)/;

function isOutage(error: unknown): boolean {
  if (error instanceof pg.DatabaseError) return !STATEMENT_FAULT.test(error.code ?? "");
  return !(error instanceof TypeError || error instanceof RangeError);
}

class Dialect extends PostgresDialect {
  /**
   * The migrator needs only the names of our tables. Kysely would read every column of every schema, which fails
   * if another replica, or another program in the database, changes one meanwhile.
   */
  override createIntrospector(db: Kysely<unknown>): DatabaseIntrospector {
    const getTables = async (): Promise<TableMetadata[]> => {
      const { rows } = await sql<{ name: string; schema: string }>`
        select tablename as name, schemaname as schema from pg_tables where schemaname = current_schema()
      `.execute(db);
      return rows.map((table) => ({ ...table, isView: false, columns: [] }));
    };
    return Object.assign(super.createIntrospector(db), { getTables });
  }
}

export async function connectPostgres(
  url: string,
  log: Logger,
  onSignal: (signal: Signal) => void,
): Promise<Connection> {
  const types = new pg.TypeOverrides();
  types.setTypeParser(pg.types.builtins.INT8, Number);
  const settings = await chooseTls(url, {
    application_name: "scoregate",
    connectionTimeoutMillis: 3000,
    query_timeout: 15_000,
    keepAlive: true,
    types,
  });
  // A replica that freezes in a transaction must not keep an agent locked against a rollback.
  // It is a statement, because PgBouncer refuses it as a startup parameter.
  const onConnect = (client: pg.ClientBase): Promise<unknown> =>
    client.query("set idle_in_transaction_session_timeout = 5000");
  const pool = new pg.Pool({ ...settings, onConnect });
  const logLostConnection = (error: Error): void => log.warn({ err: error }, "lost a database connection");
  pool.on("error", () => {});
  pool.on("connect", (client) => client.on("error", logLostConnection));
  const db = new Kysely<Tables>({ dialect: guardedDialect(new Dialect({ pool }), isOutage) });

  // Installations that share a database, each in its own schema, keep their locks and signals apart.
  const { rows } = await pool.query<{ name: string }>("select current_schema() as name");
  const namespace = murmur3(`scoregate:${rows[0]?.name}`) | 0;
  const channel = `scoregate_${namespace >>> 0}`;
  const sender = randomUUID();
  const stopListening = await listen(settings, channel, (payload) => {
    const from = payload.slice(0, sender.length);
    const json = payload.slice(sender.length);
    if (from !== sender) onSignal(JSON.parse(json) as Signal);
  });

  return {
    engine: "postgres",
    db,
    async lock(transaction: WritableDb, agents: string[]): Promise<void> {
      // One order for all, so that two transactions never deadlock.
      const keys = agents.map((agent) => murmur3(agent) | 0).sort((left, right) => left - right);
      await sql`select pg_advisory_xact_lock(${namespace}, key) from unnest(${keys}::int[]) as key`.execute(
        transaction,
      );
    },
    broadcast(signals: Signal[]): void {
      const payloads = signals.map((signal) => sender + JSON.stringify(signal));
      pool
        .query("select pg_notify($1, payload) from unnest($2::text[]) as payload", [channel, payloads])
        .catch(logLostConnection);
    },
    // Vacuuming is the database's own work.
    rewriteFile: async () => {},
    emptyLog: async () => true,
    async close(): Promise<void> {
      await stopListening();
      await pool.end();
    },
  };
}

/** Listens on a connection of its own, and opens another whenever that one ends. */
async function listen(
  settings: pg.ClientConfig,
  channel: string,
  onPayload: (payload: string) => void,
): Promise<() => Promise<void>> {
  let client: pg.Client;
  let timer: NodeJS.Timeout | undefined;
  let stopped = false;
  const connect = async (): Promise<void> => {
    const current = new pg.Client(settings);
    client = current;
    current.on("notification", ({ payload }) => onPayload(payload ?? ""));
    current.on("error", () => {});
    current.once("end", () => {
      if (!stopped) timer = setTimeout(connect, RECONNECT_MS);
    });
    try {
      await current.connect();
      await current.query(`listen ${channel}`);
    } catch {
      await current.end();
    }
  };
  await connect();
  return () => {
    stopped = true;
    clearTimeout(timer);
    return client.end();
  };
}
