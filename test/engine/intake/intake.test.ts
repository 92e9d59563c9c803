import { DatabaseSync } from "@photostructure/sqlite";
import { expect, it } from "vitest";
import { repliesOf, scoresOf } from "../../support/api.ts";
import { postgresUrl } from "../../support/database.ts";
import { testServer } from "../../support/server.ts";

async function underTest(policy) {
  const server = await testServer();
  const rollout = await server.start("v2", { policy });
  return { server, rollout, canary: async () => (await server.rollout(rollout)).window.canary };
}

it("a bad record is rejected by index, and the rest are kept", async () => {
  const { server, canary } = await underTest();
  const good = { interactionId: "a", variant: "v2", score: "Good" };
  const receipt = await server.scores([
    good,
    { ...good, interactionId: undefined },
    null,
    { ...good, interactionId: "b", score: 7 },
    { ...good, interactionId: "c", at: "yesterday" },
    { ...good, interactionId: "d", subject: "x".repeat(257) },
    { ...good, interactionId: "e\u0000" },
    { ...good, variant: "v1" },
    { interactionId: 12, variant: "v2", subject: 7, judge: null, score: 4 },
  ]);

  expect(receipt).toEqual({
    accepted: 2,
    duplicates: 0,
    rejected: [
      { index: 1, message: "interactionId: is required" },
      { index: 2, message: "expected object, received null" },
      { index: 3, message: "score: 7 is off the policy's scale of 1 to 4" },
      { index: 4, message: expect.stringContaining("at: must be an ISO 8601 time") },
      { index: 5, message: "subject: must be at most 256 characters" },
      { index: 6, message: "interactionId: must not hold control characters" },
      { index: 7, message: "variant: interaction a was served by v2. Each reply needs its own id" },
    ],
  });
  expect(await canary()).toEqual({ interactions: 2, subjects: 2, mean: 3.5 });
});

it("an interaction's score is the mean of its judges', and a judge's first score wins", async () => {
  const { server, canary } = await underTest();
  const score = (judge, value) => ({ interactionId: "a", variant: "v2", judge, score: value });
  await server.scores([score("one", 4), score("two", 1)]);
  expect(await server.scores([score("one", 1), score("three", 4), score("three", 1)])).toMatchObject({
    accepted: 1,
    duplicates: 2,
  });
  expect(await canary()).toEqual({ interactions: 1, subjects: 1, mean: 3 });
});

it("a score waits for its interaction, and the answer and the status say so meanwhile", async () => {
  const { server, rollout, canary } = await underTest();
  const waiting = [{ reason: "no-interaction", records: 1 }];
  expect(await server.post(`${server.base}/scores`, { interactionId: "a", score: 2 })).toMatchObject({
    uncounted: waiting,
  });
  expect(await server.rollout(rollout)).toMatchObject({ uncounted: waiting });

  await server.post(`${server.base}/interactions`, { id: "a", variant: "v2" });
  expect(await canary()).toMatchObject({ interactions: 1, mean: 2 });
  expect((await server.rollout(rollout)).uncounted).toEqual([]);
});

it("an interaction belongs to the step in which it was served, and cannot be dated into a later one", async () => {
  const { server, rollout, canary } = await underTest({});
  const inStepOne = new Date(server.clock.now()).toISOString();
  await server.interactions([{ id: "future", variant: "v2", at: "2999-01-01T00:00:00Z" }]);
  server.clock.skip("6m");
  await server.pass(rollout);

  await server.scores([
    { interactionId: "future", score: 1 },
    { interactionId: "late", variant: "v2", at: inStepOne, score: 1 },
    { interactionId: "other", variant: "v9", score: 1 },
  ]);

  expect(await canary()).toMatchObject({ interactions: 0 });
  expect((await server.rollout(rollout)).uncounted).toMatchObject([
    { reason: "earlier-step", records: 2 },
    { reason: "unknown-variant", records: 1 },
  ]);
  expect((await server.get(`/v1/rollouts/${rollout.id}/cohort?limit=2`)).items).toMatchObject([
    { id: "late", step: 1 },
    { id: "future", step: 1 },
  ]);
});

it("records of an agent with no rollout are kept", async () => {
  const server = await testServer();
  const replies = repliesOf("v1", 3);
  expect(await server.interactions(replies)).toMatchObject({
    accepted: 3,
    uncounted: [{ reason: "no-window", records: 3 }],
  });
  expect(await server.interactions(replies)).toMatchObject({ accepted: 0, duplicates: 3 });
});

it("requests that race with the same records count each once", async () => {
  const { server, canary } = await underTest();
  const scores = scoresOf("v2", [3], 40);
  const receipts = await Promise.all([...scores, ...scores].map((score) => server.scores([score])));
  expect(receipts.filter(({ accepted }) => accepted === 1)).toHaveLength(40);
  expect(await canary()).toMatchObject({ interactions: 40 });
});

it("names that objects inherit are names like any other", async () => {
  const { server, canary } = await underTest();
  const names = ["__proto__", "constructor"];
  await server.scores(
    names.map((name) => ({
      interactionId: name,
      variant: "v2",
      subject: name,
      judge: name,
      category: name,
      score: 2,
    })),
  );
  expect(await canary()).toEqual({ interactions: 2, subjects: 2, mean: 2 });
});

it("a batch or a body past its limit is refused whole", async () => {
  const { server, canary } = await underTest();
  const send = async (body) => (await server.call("POST", `${server.base}/scores`, body)).body;
  expect(await send(scoresOf("v2", [3], 1001))).toMatchObject({
    status: 413,
    detail: expect.stringContaining("at most 1000"),
  });
  expect(await send([{ padding: "x".repeat(4_200_000) }])).toMatchObject({
    status: 413,
    detail: expect.stringContaining("4 MB"),
  });
  expect(await send([{ padding: Array(1_000_000).fill(0) }])).toMatchObject({
    status: 413,
    detail: expect.stringContaining("1000000 values"),
  });
  expect(await canary()).toMatchObject({ interactions: 0 });
});

it.skipIf(postgresUrl)(
  "when SQLite cannot be written, intake answers 503 and acknowledges nothing",
  async () => {
    const { server, canary } = await underTest();
    const scores = scoresOf("v2", [3], 5);
    const other = new DatabaseSync(server.database, { timeout: 1000 });
    other.exec("begin immediate");
    expect((await server.call("POST", `${server.base}/scores`, scores)).status).toBe(503);
    other.exec("rollback");

    expect(await server.scores(scores)).toMatchObject({ accepted: 5, duplicates: 0 });
    expect(await canary()).toMatchObject({ interactions: 5 });
  },
);

it.each([
  ["scores", () => scoresOf("v2", ["terrible"], 50)],
  ["interactions", () => repliesOf("v2", 50, () => ({ failed: "yes" }))],
])("unreadable %s hold the step, so that losing the bad ones is no pass", async (route, records) => {
  const { server, rollout } = await underTest({ step: { minDuration: "0s" } });
  const refused = records();
  for (const _ of ["first", "again"]) expect((await server[route](refused)).rejected).toHaveLength(50);
  expect(await server.pass(rollout)).toMatchObject({
    step: 1,
    reason: { code: "scores-lost", message: expect.stringContaining("50 of 450") },
  });
});

it("a failure is kept although its error has no message and its optional fields are empty", async () => {
  const { server, rollout } = await underTest();
  await server.interactions(
    repliesOf("v2", 6, () => ({ subject: "", model: "", failed: true, errors: [{ type: 504 }] })),
  );
  await server.until(rollout, { reason: { code: "error-surge" } });
});
