import { expect, it, onTestFinished } from "vitest";
import { createClient, isSampled } from "../../src/client/index.ts";
import { judgeAllUntil } from "../../src/judge/sampling.ts";
import { openStore } from "../../src/store/store.ts";
import { AGENT, apiAt, repliesOf } from "../support/api.ts";
import { silent } from "../support/database.ts";
import { localServer } from "../support/http.ts";
import { fakeModel, transcriptOf, verdictOf } from "../support/models.ts";
import { testServer } from "../support/server.ts";

const replies = (variant, count, reply = "good", extra = {}) =>
  repliesOf(variant, count, () => ({ transcript: transcriptOf(reply), ...extra }));
const IN_FULL = { policy: { sampling: { baseline: 1 } } };

async function withPanel(models, judge, settings) {
  const server = await testServer({
    judge: { panel: models.map(({ config }) => config), ...judge },
    ...settings,
  });
  const store = await openStore(server.database, silent);
  onTestFinished(() => store.close());
  const stored = async () =>
    (await store.read((db) => db.selectFrom("transcripts").select("id").execute()))
      .map(({ id }) => id)
      .sort();
  return { server, store, stored };
}

const idsOf = (list) => list.map(({ id }) => id).sort();
const sampled = (list, rate) => list.filter(({ id }) => isSampled(id, rate));

it("outside a rollout, 10% of the dominant model's transcripts are kept and all of the others', until they expire", async () => {
  const { server, stored } = await withPanel([await fakeModel("openai")]);
  const [usual, fallback] = [
    replies("v1", 100, "good", { model: "big" }),
    replies("v1", 5, "good", { model: "small" }),
  ];
  await server.interactions([
    ...usual,
    ...fallback,
    ...replies("v1", 3, "good", { model: "small", failed: true }),
  ]);
  await server.delivered();
  expect(await stored()).toEqual(idsOf([...sampled(usual, 0.1), ...fallback]));

  server.clock.skip("7d");
  await expect.poll(stored).toEqual([]);
});

it("the client sends only the transcripts that will be judged", async () => {
  const { server } = await withPanel([await fakeModel("openai")]);
  await server.start("v2");
  const split = await server.split();
  const sent = [];
  const { url } = await localServer((request, body) => {
    if (request.url.includes("wait=")) return new Promise(() => {});
    sent.push(...JSON.parse(body || "[]"));
    return { body: body ? { rejected: [] } : split };
  });
  const client = createClient({ url, agent: AGENT, fallback: { id: "v1" } });
  await client.ready();
  const [baseline, canary] = [replies("v1", 100), replies("v2", 5, "x".repeat(2_000_000))];
  [...baseline, ...canary].forEach(client.report);
  await client.close();
  expect([sent.length, idsOf(sent.filter(({ transcript }) => transcript))]).toEqual([
    105,
    idsOf([...sampled(baseline, 0.167), ...canary]),
  ]);
});

it("what is judged beyond an arm's rate is kept, and enters no window", async () => {
  const { server, store, stored } = await withPanel([await fakeModel("openai")]);
  const rollout = await server.start("v2");
  await store.read((db) => judgeAllUntil(AGENT).set(db, server.clock.now() + 60_000));
  const baseline = replies("v1", 60);
  await server.interactions(baseline);
  await server.delivered();
  expect(await stored()).toHaveLength(60);
  expect((await server.rollout(rollout)).window.baseline.interactions).toBe(sampled(baseline, 0.167).length);
});

it("new weights wait for the next rollout", async () => {
  const [harsh, kind] = [
    await fakeModel("openai", () => verdictOf("poor")),
    await fakeModel("google", () => verdictOf("excellent")),
  ];
  const { server } = await withPanel([harsh, kind]);
  const meanAfterOne = async (own, rollout) => {
    await own.interactions(replies(rollout.canary.id, 1));
    await own.delivered();
    return (await own.rollout(rollout)).window.canary.mean;
  };
  const rollout = await server.start("v2");
  expect(await meanAfterOne(server, rollout)).toBe(2.5);
  const reweighted = await server.restart({
    judge: { panel: [{ ...harsh.config, weight: 2 }, kind.config] },
  });
  expect(await meanAfterOne(reweighted, rollout)).toBe(2.5);
  expect(await meanAfterOne(reweighted, await reweighted.start("v3", { now: true }))).toBe(2);
});

it("a bad key is shown, holds the rollout and is not tried again, until the config is fixed", async () => {
  const [good, bad] = [await fakeModel("openai"), await fakeModel("google")];
  const { server } = await withPanel([good, { config: { ...bad.config, apiKey: "stale-key" } }], {
    concurrency: 1,
  });
  const rollout = await server.start("v2");
  await server.interactions(replies("v2", 5));
  await server.delivered();
  expect(await server.rollout(rollout)).toMatchObject({
    reason: { code: "judge-out" },
    window: { canary: { interactions: 5 } },
  });
  expect((await server.get("/v1/judges")).judges).toMatchObject([
    { fault: null, answered: 5 },
    { fault: "its provider refused the API key" },
  ]);
  expect([bad.requests.length, server.logs.join().includes("stale-key")]).toEqual([2, false]);

  const fixed = await server.restart({ judge: { panel: [good.config, bad.config] } });
  await fixed.until(rollout, { reason: { code: "collecting" } });
});

it("a panel that gives no verdict on the canary's replies, far more than on the baseline's, holds the rollout", async () => {
  const { server } = await withPanel([await fakeModel("openai")]);
  const rollout = await server.start("v2", IN_FULL);
  await server.interactions([...replies("v1", 40), ...replies("v2", 20), ...replies("v2", 20, "unreadable")]);
  await server.delivered();
  expect((await server.rollout(rollout)).reason).toMatchObject({
    code: "verdicts-lost",
    message: expect.stringContaining("50% of the canary's"),
  });
});

it("a transcript that is being tried again counts as unanswered until its verdict comes", async () => {
  const model = await fakeModel("openai");
  model.intercept = (reply) => (reply === "poor" ? { status: 500 } : null);
  const { server } = await withPanel([model]);
  const rollout = await server.start("v2", IN_FULL);
  await server.interactions([...replies("v1", 40), ...replies("v2", 20), ...replies("v2", 20, "poor")]);
  await server.until(rollout, { reason: { code: "verdicts-lost" } });
  model.intercept = () => null;
  await server.delivered();
  expect(await server.rollout(rollout)).toMatchObject({
    reason: { code: "collecting" },
    window: { canary: { mean: 2 } },
  });
});

it("without the classifier a reply has no category, whatever its judges call it, and a bare verdict counts", async () => {
  const [bare, full] = [await fakeModel("openai", (quality) => ({ quality })), await fakeModel("google")];
  for (const model of [bare, full])
    model.intercept = (_, body) =>
      JSON.stringify(body).includes("Choose the category") ? { status: 500 } : null;
  const { server } = await withPanel([bare, full]);
  const rollout = await server.start("v2");
  const [reply] = replies("v2", 1);
  await server.interactions([reply]);
  await server.delivered();
  expect((await server.get(`/v1/rollouts/${rollout.id}/cohort`)).items).toMatchObject([
    { category: null, panelJudges: 2 },
  ]);
  expect((await server.get(`${server.base}/transcripts/${reply.id}`)).result.verdicts).toEqual([
    { judge: "openai", quality: "good", reasoning: "", issues: [] },
    { judge: "google", ...verdictOf("good") },
  ]);
});

it("a judge that replaces another in a rollout counts", async () => {
  const { server } = await withPanel([await fakeModel("anthropic")]);
  const rollout = await server.start("v2");
  await server.interactions(replies("v2", 1));
  await server.delivered();
  const changed = await server.restart({ judge: { panel: [(await fakeModel("openai")).config] } });
  await changed.interactions(replies("v2", 1, "poor"));
  await changed.until(rollout, { window: { canary: { interactions: 2, mean: 2 } } });
});

it("a reply whose transcript cannot be read is kept with its errors, and the Judges page says why it has no verdict", async () => {
  const { server } = await withPanel([await fakeModel("openai")]);
  const rollout = await server.start("v2");
  const unreadable = [[], "text", [0]].flatMap((transcript) =>
    replies("v2", 1, "", { transcript, errors: [{ message: "late" }] }),
  );
  expect(await server.interactions(unreadable)).toMatchObject({ accepted: 3 });
  await server.delivered();
  expect((await server.get(`/v1/rollouts/${rollout.id}/cohort?cluster=any-error`)).items).toHaveLength(3);
  expect((await server.get("/v1/judges")).judges).toMatchObject([
    { tokens: 0, lastMiss: expect.stringContaining("message 1 is not an object") },
  ]);
});

it("traffic outside a rollout leaves it half of the budget, and a spent budget holds it by name", async () => {
  const { server } = await withPanel([await fakeModel("openai")], {
    concurrency: 1,
    dailyTokens: 4000,
    sampling: { dominant: 1 },
  });
  await server.interactions(replies("v1", 40));
  await server.delivered();
  const rollout = await server.start("v2");
  await server.interactions(replies("v2", 80));
  await server.delivered();
  expect(await server.rollout(rollout)).toMatchObject({
    reason: { code: "judge-out", message: expect.stringContaining("budget is spent") },
    window: { canary: { interactions: 10 } },
  });
});

it("a transcript waits out an outage of the whole panel", async () => {
  const model = await fakeModel("openai");
  model.intercept = () => (model.requests.length <= 4 ? { status: 503 } : null);
  const { server } = await withPanel([model]);
  const rollout = await server.start("v2");
  await server.interactions(replies("v2", 1));
  await server.delivered();
  expect((await server.rollout(rollout)).window.canary.mean).toBe(3);
});

it("the day's budget is kept, with both arms thinned alike, and shows in the metrics", async () => {
  const { server } = await withPanel([await fakeModel("openai")], { concurrency: 1, dailyTokens: 10_000 });
  const rollout = await server.start("v2", IN_FULL);
  await server.interactions(
    Array.from({ length: 60 }, () => [...replies("v1", 1), ...replies("v2", 1)]).flat(),
  );
  await server.delivered();
  const { window } = await server.rollout(rollout);
  expect(window.baseline.interactions + window.canary.interactions).toBeLessThanOrEqual(50);
  expect(Math.min(window.baseline.interactions, window.canary.interactions)).toBeGreaterThanOrEqual(20);
  expect(await server.get("/metrics")).toMatch(
    /scoregate_judge_tokens_today\{judge="openai"\} (9\d\d\d|10000)\n[\s\S]*result="thinned"/,
  );
});

it("operators review blind, and a gap that lasts for days is flagged", async () => {
  const tokens = [
    { name: "on-call", role: "operator", token: "operator-secret" },
    { name: "wall", role: "viewer", token: "viewer-secret" },
  ];
  const models = [
    await fakeModel("openai"),
    await fakeModel("anthropic"),
    await fakeModel("google", () => verdictOf("acceptable")),
  ];
  const { server } = await withPanel(models, { reviewShare: 1, sampling: { dominant: 1 } }, { tokens });
  const agreement = async (judge, against) =>
    (await server.get("/v1/judges")).agreement.find((one) => one.judge === judge && one.against === against);
  for (const isLasting of [false, false, true]) {
    await server.interactions(replies("v1", 10));
    await server.delivered();
    expect(await agreement("google", "panel")).toMatchObject({
      category: "research",
      gap: -1,
      agreement: 0,
      isLasting,
    });
    server.clock.skip("1d");
  }

  const { next } = await server.get("/v1/reviews/next");
  expect(Object.keys(next)).toEqual(["agent", "id", "messages"]);
  const path = `${server.base}/transcripts/${next.id}`;
  const viewer = apiAt(server.url, { token: "viewer-secret" });
  expect([
    (await viewer.call("GET", path)).status,
    (await viewer.call("GET", "/v1/reviews/next")).status,
  ]).toEqual([403, 403]);
  expect((await server.post(`${path}/review`, { quality: "good" })).result.verdicts).toHaveLength(3);
  expect(await agreement("openai", "people")).toMatchObject({ verdicts: 1, agreement: 1 });
  expect((await server.get("/v1/reviews/next")).next.id).not.toBe(next.id);
});
