import { randomUUID } from "node:crypto";
import { once } from "node:events";
import { connect } from "node:net";
import { join } from "node:path";
import pg from "pg";
import { seeded } from "../src/offline/simulation/random.ts";
import { startPostgres } from "../test/support/postgres.ts";
import { scratch } from "./process.ts";

const random = seeded(1);
let postgres = null;

export const ENGINES = ["SQLite", "PostgreSQL"];

/** A first step that the gate reads after every commit, and that never closes. */
export const ENDLESS = {
  baseline: { id: "v1" },
  canary: { id: "v2" },
  policy: { step: { minDuration: "70h" } },
};

export async function freshDatabase(engine) {
  const name = `bench_${randomUUID().replaceAll("-", "")}`;
  if (engine === "SQLite") return join(scratch, `${name}.db`);
  if (!postgres) {
    postgres = await startPostgres();
    process.once("exit", postgres.remove);
  }
  const client = new pg.Client(postgres.url);
  await client.connect();
  await client.query(`create schema ${name}`);
  await client.end();
  return `${postgres.url}?options=${encodeURIComponent(`-c search_path=${name}`)}`;
}

/** A score with a random id, for one of 20,000 subjects. Half are on each arm, as when the baseline is sampled. */
export function score() {
  const subject = Math.floor(random() * 20_000);
  return {
    interactionId: randomUUID(),
    variant: subject % 2 ? "v2" : "v1",
    subject: `user-${subject}`,
    score: 3 + Math.round(random()),
  };
}

export function request(agent, records) {
  const body = JSON.stringify(records);
  const head = `POST /v1/agents/${agent}/scores HTTP/1.1\r\nhost: 127.0.0.1\r\ncontent-type: application/json`;
  return Buffer.from(`${head}\r\ncontent-length: ${body.length}\r\n\r\n${body}`);
}

/** Calls `work` on each item, `lanes` at a time, and returns the seconds that it took. */
export async function timed(items, lanes, work) {
  const queue = items.values();
  const start = performance.now();
  await Promise.all(
    Array.from({ length: lanes }, async (_, lane) => {
      for (let next = queue.next(); !next.done; next = queue.next()) await work(next.value, lane);
    }),
  );
  return (performance.now() - start) / 1000;
}

/** A kept-alive connection that sends prepared requests. `fetch` would take a core from the server. */
async function connection(url) {
  const socket = connect({ host: "127.0.0.1", port: Number(new URL(url).port), noDelay: true }).setEncoding(
    "latin1",
  );
  await once(socket, "connect");
  let [text, answer] = ["", null];
  socket.on("error", () => {}).unref();
  socket.on("data", (chunk) => {
    text += chunk;
    if (!text.endsWith("}")) return;
    if (!text.startsWith("HTTP/1.1 200") || !text.includes('"duplicates":0,"rejected":[]'))
      throw new Error(text);
    text = "";
    answer();
  });
  return (bytes) =>
    new Promise((resolve) => {
      answer = resolve;
      socket.write(bytes);
    });
}

export function connections(url, count) {
  return Promise.all(Array.from({ length: count }, () => connection(url)));
}
