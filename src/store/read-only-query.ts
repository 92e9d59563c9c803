import pg from "pg";
import { chooseTls } from "./database/postgres-tls.ts";

// A user's own query, on a PostgreSQL database that is not Scoregate's.

const MAX_BYTES = 20 * 1024 * 1024;

export interface QueryRows {
  rows: Record<string, unknown>[];
  /** There were more than `maxRows`. */
  isCut: boolean;
}

/** Large numbers and times as the database writes them, and other numbers as numbers. */
function typesAsWritten(): pg.CustomTypesConfig {
  const { INT8, NUMERIC, DATE, TIMESTAMP, TIMESTAMPTZ, INTERVAL, BYTEA } = pg.types.builtins;
  const types = new pg.TypeOverrides();
  const toNumber = (text: string): number | string =>
    Math.abs(Number(text)) < 2 ** 53 ? Number(text) : text;
  for (const type of [INT8, NUMERIC]) types.setTypeParser(type, toNumber);
  for (const type of [DATE, TIMESTAMP, TIMESTAMPTZ, INTERVAL, BYTEA]) types.setTypeParser(type, String);
  return types;
}

/** Runs one SELECT in a read-only transaction, bounded in time and size. */
export async function queryReadOnly(
  url: string,
  query: string,
  { maxRows, timeoutMs }: { maxRows: number; timeoutMs: number },
): Promise<QueryRows> {
  const base = {
    application_name: "scoregate",
    connectionTimeoutMillis: timeoutMs,
    query_timeout: timeoutMs,
  };
  const client = new pg.Client(await chooseTls(url, { ...base, types: typesAsWritten() }));
  // The same error rejects the query that is under way.
  client.on("error", () => {});
  try {
    await client.connect();
    let bytes = 0;
    const { stream } = client.connection;
    stream.on("data", (chunk: Buffer) => {
      bytes += chunk.length;
      if (bytes > MAX_BYTES) stream.destroy(new Error("its rows are over the limit of 20 MB"));
    });
    await client.query(`begin read only; set local statement_timeout = ${Math.ceil(timeoutMs)}`);
    // The extended protocol takes one statement only, so the query cannot end the transaction.
    const declaration = { text: `declare found no scroll cursor for ${query}`, queryMode: "extended" };
    await client.query(declaration).catch((error: Error) => {
      throw new Error(error.message.replace("DECLARE CURSOR", "a query"));
    });
    const { rows } = await client.query(`fetch ${maxRows + 1} from found`);
    return { rows: rows.slice(0, maxRows), isCut: rows.length > maxRows };
  } finally {
    await client.end();
  }
}
