import fc from "fast-check";
import { describe, expect, it, onTestFinished } from "vitest";
import { interactionRecord } from "../../../src/core/measure/evidence/records.ts";
import { createIntake } from "../../../src/engine/intake/intake.ts";
import { openStore } from "../../../src/store/store.ts";
import { repliesOf, scoresOf } from "../../support/api.ts";
import { silent } from "../../support/database.ts";
import { fakeModel } from "../../support/models.ts";
import { ODD_TEXTS, withOddField } from "../../support/odd-json.ts";
import { testServer } from "../../support/server.ts";
import { totalsOf } from "../../support/totals.ts";

const ENDLESS = { step: { minDuration: "1h" }, errors: { minSubjects: 100_000 } };
const DEFINE = {
  type: "tool_use",
  id: "1",
  name: "define",
  input: { type: { name: "Money", toString: "string" } },
};

const withPanel = async () => testServer({ judge: { panel: [(await fakeModel("openai")).config] } });

it("a tool's odd arguments are judged, and the failures that come with them abort the canary", async () => {
  const server = await withPanel();
  const rollout = await server.start("v2");
  const transcript = [{ role: "assistant", content: [DEFINE, { type: "text", text: "reply=poor" }] }];
  const failures = repliesOf("v2", 200, () => ({ failed: true }));
  expect(await server.interactions([{ id: "odd", variant: "v2", transcript }, ...failures])).toMatchObject({
    accepted: 201,
  });
  await server.until(rollout, { phase: "aborted", reason: { code: "error-surge" } });
  await server.delivered();
  expect(await server.get(`${server.base}/interactions/odd`)).toMatchObject({ score: 1 });
});

it("a transcript that cannot be read does not cost its interaction", async () => {
  const server = await withPanel();
  await server.start("v2");
  const unreadable = [{ length: { toString: 1, valueOf: 1 } }, [{ role: { toString: 1 } }], "text", []];
  const replies = repliesOf("v2", unreadable.length, (index) => ({ transcript: unreadable[index] }));
  expect(await server.interactions(replies)).toMatchObject({ accepted: replies.length, rejected: [] });
});

const SHARED = { variant: "v2", subject: "user", at: "2999-01-01T00:00:00Z" };
const REPLY = {
  ...SHARED,
  id: "ID",
  model: "big",
  failed: false,
  errors: [{ type: "ToolError", message: "boom", stack: "at main", fingerprint: "tool" }],
  transcript: [{ role: "assistant", content: [DEFINE] }],
  latencyMs: 800,
  tokens: 90,
  cost: 0.1,
  metrics: Object.fromEntries(ODD_TEXTS.map((name) => [name, 1]).slice(0, 3)),
  status: 200,
};
const SCORE = {
  ...SHARED,
  interactionId: "ID",
  score: 3,
  judge: "one",
  category: "billing",
  issues: ["rude"],
  reasoning: "It is fine.",
  url: "https://example.com",
};

it.each([
  ["reply", "interactions", REPLY, () => repliesOf("v2", 1)],
  ["score", "scores", SCORE, () => scoresOf("v2", [3], 1)],
  ["metric", "scores", { ...SCORE, metric: "cited" }, () => scoresOf("v2", [3], 1)],
])("no JSON value in any field of a %s costs another record", async (_, route, sample, good) => {
  const server = await withPanel();
  const rollout = await server.start("v2", { policy: ENDLESS });
  let made = 0;
  const costsOnlyItself = async (odd) => {
    const withOwnIds = JSON.parse(JSON.stringify(odd).replaceAll('"ID"', () => `"odd-${++made}"`));
    const [before, after, apart] = [good(), good(), good()];
    await Promise.all([server[route]([...before, ...withOwnIds, ...after]), server[route](apart)]);
    expect(await server[route]([...before, ...after, ...apart])).toMatchObject({ duplicates: 3 });
  };
  const batch = fc.array(withOddField(sample), { minLength: 40, maxLength: 40 });
  await fc.assert(fc.asyncProperty(batch, costsOnlyItself), { seed: 1, numRuns: 10, endOnFailure: true });

  // What was stored can be read again, and no record needed the last resort.
  await server.get(`/v1/rollouts/${rollout.id}/cohort?limit=1000`);
  await server.get(`${server.base}/health`);
  expect(await server.rollout(rollout)).toMatchObject({ phase: "testing" });
  expect(server.logs.filter((line) => JSON.parse(line).level >= 50)).toEqual([]);
});

describe("a record that cannot be stored", () => {
  async function withIntake(keepTranscripts) {
    const server = await testServer();
    const rollout = await server.start("v2", { policy: ENDLESS });
    const store = await openStore(server.database, silent);
    onTestFinished(() => store.close());
    await server.stop();
    const faults = [];
    const intake = createIntake(store, server.clock, {
      keepTranscripts,
      onFault: (error) => faults.push(error),
    });
    const canary = async () => (await totalsOf(server, rollout)).arms.canary;
    return { store, intake, faults, canary };
  }
  const entriesOf = (replies) =>
    replies.map((reply, index) => ({ index, kind: "interaction", record: interactionRecord.parse(reply) }));

  it("is rejected alone and counted as lost, and the requests that share its commit are stored", async () => {
    const { intake, faults, canary } = await withIntake();
    const entries = entriesOf(repliesOf("v2", 20));
    // It is merged and counted, and then JSON cannot hold it.
    for (const index of [3, 17]) entries[index].record.status = 1n;
    const receipts = await Promise.all([
      intake("support", entriesOf(repliesOf("v2", 5))),
      intake("support", entries),
      intake("billing", entriesOf(repliesOf("v2", 7))),
    ]);
    const message = "the record cannot be stored. The server's log says why";
    expect(receipts).toEqual([
      { accepted: 5, duplicates: 0, rejected: [], uncounted: {} },
      { accepted: 18, duplicates: 0, rejected: [3, 17].map((index) => ({ index, message })), uncounted: {} },
      { accepted: 7, duplicates: 0, rejected: [], uncounted: { "no-window": 7 } },
    ]);
    expect(await canary()).toMatchObject({ reported: 23, refused: 2 });
    expect(faults).toHaveLength(2);
  });

  it("is kept without its transcript, if that is the cause", async () => {
    const { intake, faults, canary } = await withIntake(() => Promise.reject(new Error("no room")));
    const replies = repliesOf("v2", 4, (index) => (index === 2 ? { transcript: REPLY.transcript } : {}));
    expect(await intake("support", entriesOf(replies))).toMatchObject({ accepted: 4, rejected: [] });
    expect(await canary()).toMatchObject({ reported: 4, refused: 0 });
    expect(faults).toMatchObject([{ message: "no room" }]);
  });

  it("is not blamed when the server can store none, so that its sender keeps it", async () => {
    const { store, intake } = await withIntake();
    await store.write((db) => db.schema.dropTable("agent_hours").execute());
    await expect(intake("support", entriesOf(repliesOf("v2", 20)))).rejects.toThrow("agent_hours");
  });
});
