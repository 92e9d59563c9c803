import { execFileSync } from "node:child_process";
import { randomUUID } from "node:crypto";
import { mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { gunzipSync, gzipSync } from "node:zlib";
import { DatabaseSync } from "@photostructure/sqlite";
import pg from "pg";
import { expect } from "vitest";
import { apiAt, QUICK, repliesOf, scoresOf } from "../support/api.ts";
import { freshDatabase, postgresUrl } from "../support/database.ts";
import { fakeModel, transcriptOf } from "../support/models.ts";
import { pairsOf, SHADOW_FIRST, sendPairs } from "../support/pairs.ts";
import { testServer } from "../support/server.ts";
import { erring, healthy, triageWorld } from "../triage/world.ts";

export const FIXTURES = "test/data/stored";
const [DATA, ANSWERS] = postgresUrl ? ["postgres.sql", "postgres.json"] : ["sqlite.db", "sqlite.json"];

const load = (name, file) => gunzipSync(readFileSync(`${FIXTURES}/${name}/${file}.gz`));
const save = (name, file, data) =>
  writeFileSync(`${FIXTURES}/${name}/${file}.gz`, gzipSync(data), { flag: "wx" });

export const recordedIn = (name) => JSON.parse(load(name, ANSWERS));

/** A copy of the fixture's database. */
export async function restore(name) {
  const database = await freshDatabase();
  if (!postgresUrl) {
    writeFileSync(database, load(name, DATA));
    return database;
  }
  const client = new pg.Client(database);
  await client.connect();
  await client.query(load(name, DATA).toString());
  await client.end();
  return database;
}

/** A server for which no time passes, so that it gives the same answers whenever it is asked. */
export function stoppedAt(time, database) {
  const clock = { now: () => time, at: () => () => {} };
  return testServer({ database, publicUrl: "http://scoregate.example.com" }, { clock });
}

/** Writes a database that has rows in every table, and what the API says of it. */
export async function writeFixture(name) {
  const { server, paths, live, records } = await liveALittle();
  await server.stop();
  mkdirSync(`${FIXTURES}/${name}`, { recursive: true });
  save(name, DATA, dump(server.database));

  const time = server.clock.now();
  const reader = await stoppedAt(time, await restore(name));
  const answers = {};
  for (const path of paths) answers[path] = await reader.get(path);
  save(name, ANSWERS, JSON.stringify({ time, answers, live, records }));
}

function dump(database) {
  if (!postgresUrl) {
    new DatabaseSync(database).exec("pragma wal_checkpoint(truncate)");
    return readFileSync(database);
  }
  const [schema] = /test_\w+/.exec(database);
  return execFileSync("pg_dump", ["--inserts", "--no-owner", "--schema", schema, postgresUrl], {
    maxBuffer: 2 ** 26,
  })
    .toString()
    .replace(/^(?:--|\\|SET |SELECT pg_catalog.set_config|CREATE SCHEMA ).*\n/gm, "")
    .replaceAll(`${schema}.`, "");
}

async function liveALittle() {
  const panel = [await fakeModel("openai"), await fakeModel("google")].map(({ config }) => config);
  const world = await triageWorld({ judge: { panel } });
  const { server } = world;
  const serve = (share) => world.serve(300, (random) => ({ ...healthy(random), ...erring(share)(random) }));
  await world.day(async () => {
    await serve(0);
    const rollout = await server.start("v2", { source: { title: "Shorter prompt", commit: "0a1b2c3" } });
    await server.interactions(repliesOf("v2", 1, () => ({ transcript: transcriptOf("poor") })));
    await server.delivered();
    await server.fail(rollout);
    await server.post(`/v1/tickets/${rollout.id}/cases`, {});
    await draftFix(server, rollout.id);
  });
  for (const share of [0, 0, 0.3]) await world.day(() => serve(share));

  const sales = apiAt(server.url, { agent: "sales" });
  const policy = { ...QUICK, steps: [50, 100] };
  await sales.pass(
    await sales.start("v2", { policy, canary: { id: "v2", config: { prompt: "Grüße 👋" } } }),
    2,
  );
  const judged = await sales.start("v3", {
    canary: { id: "v3", config: {} },
    policy: { sampling: { baseline: 1 } },
  });
  const replies = repliesOf("v3", 3, () => ({ transcript: transcriptOf("poor") }));
  await sales.interactions(replies);
  await server.delivered();
  await sales.act(judged, "pause", "Until Monday");
  await sales.start("v4", { canary: { id: "v4", config: {} } });

  const billing = apiAt(server.url, { agent: "billing" });
  const audience = { first: { staff: true }, never: { plan: ["enterprise"] } };
  const shadowed = await billing.start("v2", {
    policy: { ...SHADOW_FIRST, audience, gate: { adjustForSubjects: true } },
  });
  const pairs = pairsOf(200, () => Array(2).fill({ audience: "drawn" }));
  await sendPairs(billing, pairs, (index) => [3 + (index % 2), index === 7 ? 2 : 3 + (index % 2)]);
  await billing.until(shadowed, { step: 2, phase: "testing" });
  await billing.scores([
    ...scoresOf("v2", [3], 2, { audience: "first" }),
    ...scoresOf("v2", [4], 2, { audience: "drawn", subject: pairs[1][0].subject }),
  ]);

  const live = await server.start("v3");
  await server.pass(live);
  const records = [...scoresOf("v1", [3, 4], 150), ...scoresOf("v3", [1, 2], 150)];
  await server.scores(records);
  await server.delivered();

  await server.post("/v1/agents/sales/freeze", { note: "Stocktaking" });
  await server.post("/v1/erasures", { subject: records[0].subject });
  await signInOnce(server);

  const idsAt = async (path) => (await server.get(path)).items.map(({ id }) => `${path}/${id}`);
  const parts = ["", "/decisions", "/cohort", "/steps/1"];
  const rollouts = (await server.get("/v1/rollouts")).items.flatMap(({ id, phase }) =>
    parts.slice(0, phase === "queued" ? 2 : 4).map((part) => `/v1/rollouts/${id}${part}`),
  );
  const findings = await idsAt("/v1/findings");
  expect(findings.length).toBeGreaterThan(1);
  const paths = [
    ...[
      "agents",
      "rollouts",
      "findings",
      "tickets",
      "jobs",
      "judges",
      "audit",
      "attention",
      "triage",
      "triage/runs/2030-03-08",
    ].map((list) => `/v1/${list}`),
    ...[server.base, sales.base].flatMap((base) => [base, `${base}/split`, `${base}/health`]),
    `${sales.base}/transcripts/${replies[0].id}`,
    `${server.base}/cases`,
    ...["pairs", "steps/2"].map((part) => `/v1/rollouts/${shadowed.id}/${part}`),
    ...(await idsAt("/v1/tickets")).map((ticket) => `${ticket}/attempts`),
    ...rollouts,
    ...findings,
  ];
  return { server, paths, live: live.id, records };
}

/** Takes a ticket as far as a draft that waits to be pushed. */
async function draftFix(server, ticket) {
  const attempts = `/v1/autofix/tickets/${ticket}/attempts`;
  const [claim, commit] = [randomUUID(), "0a1b2c3".padEnd(40, "0")];
  await server.post(attempts, { claim, intent: { task: "fix", lacks: [], isNamed: false } });
  const citations = [{ file: "prompt.txt", line: 2 }, { commit }];
  const investigation = {
    commit,
    suspects: [{ commit, subject: "Shorter prompt", reasons: ["is the commit that was rolled back"] }],
    frames: [{ file: "agent.js", line: 7, commit }],
    concentrations: [{ kind: "category", name: "writing", faultyShare: 0.9, otherShare: 0.2 }],
    changedKeys: ["prompt"],
    notes: ["1 commit could have caused it"],
    diagnosis: {
      by: "codex",
      cause: "prompt",
      summary: "A line is gone.",
      confidence: 0.9,
      citations,
      doubt: null,
    },
    agentProblem: null,
  };
  await server.post(`${attempts}/1`, { kind: "investigated", claim, investigation });
  const change = { kind: "revert", commit, earlierReverts: 0 };
  const draft = {
    base: commit,
    change,
    title: "Revert",
    committedAt: 1,
    summary: null,
    checks: ["npm test"],
    proof: null,
  };
  await server.post(`${attempts}/1`, { kind: "ready", claim, draft, protect: ["infra"] });
}

async function signInOnce({ database, clock }) {
  const signedIn = await testServer(
    { database, tokens: [{ name: "wall", role: "viewer", token: "wall" }] },
    { clock },
  );
  const headers = { "x-scoregate-page": "1", "content-type": "application/json" };
  await fetch(`${signedIn.url}/v1/session`, { method: "POST", headers, body: '{"token":"wall"}' });
  await signedIn.stop();
}

/** Runs statements on a database as it is, without migrating it. */
export async function runSql(database, statements) {
  if (!postgresUrl) return new DatabaseSync(database, { timeout: 15_000 }).exec(statements);
  const client = new pg.Client(database);
  await client.connect();
  await client.query(statements);
  await client.end();
}
