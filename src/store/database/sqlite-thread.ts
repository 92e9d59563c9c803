import { once } from "node:events";
import { createRequire } from "node:module";
import { Worker } from "node:worker_threads";
import { DatabaseError } from "./guarded-dialect.ts";

type Row = Record<string, unknown>;

/** Runs statements that wait long for the disk, on a thread and a connection of their own. */
export interface SqliteThread {
  /** One at a time. Resolves with the statement's first row. */
  run(statement: string): Promise<Row | undefined>;
  stop(): Promise<void>;
}

interface ThreadData {
  driver: string;
  path: string;
  pragmas: string;
}

/** The thread gets this function as text, so it can use nothing else in this file. */
function answerStatements(load: NodeJS.Require): void {
  const { parentPort, workerData } = load("node:worker_threads") as typeof import("node:worker_threads");
  const { driver, path, pragmas } = workerData as ThreadData;
  const { DatabaseSync } = load(driver) as typeof import("@photostructure/sqlite");
  parentPort?.on("message", (statement: string) => {
    const database = new DatabaseSync(path);
    let row: unknown;
    try {
      database.exec(pragmas);
      row = database.prepare(statement).get();
    } finally {
      database.close();
    }
    parentPort.postMessage(row);
  });
}

export function createSqliteThread(path: string, pragmas: string): SqliteThread {
  const driver = createRequire(import.meta.url).resolve("@photostructure/sqlite");
  const workerData: ThreadData = { driver, path, pragmas };
  let worker: Worker | null = null;
  let isStopped = false;
  return {
    async run(statement: string): Promise<Row | undefined> {
      if (isStopped) throw new DatabaseError("The database has been closed.");
      worker ??= new Worker(`(${answerStatements})(require)`, { eval: true, execArgv: [], workerData });
      worker.postMessage(statement);
      try {
        const [row] = await once(worker, "message");
        return row as Row | undefined;
      } catch (error) {
        // An error ends the thread.
        worker = null;
        throw new DatabaseError((error as Error).message, { cause: error });
      }
    },
    async stop(): Promise<void> {
      isStopped = true;
      await worker?.terminate();
    },
  };
}
