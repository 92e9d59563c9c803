import { describe, expect, it, onTestFinished } from "vitest";
import { openStore } from "../../src/store/store.ts";
import { apiAt, QUICK, repliesOf } from "../support/api.ts";
import { cli } from "../support/cli.ts";
import { silent } from "../support/database.ts";
import { scratchFile } from "../support/files.ts";
import { fakeModel, orderTranscriptOf, verdictOf } from "../support/models.ts";
import { testServer } from "../support/server.ts";

let orders = 1000;
const replies = (variant, count, reply) =>
  repliesOf(variant, count, () => ({ transcript: orderTranscriptOf(++orders, reply) }));

const blindModel = (provider = "openai", quality = "good") => fakeModel(provider, () => verdictOf(quality));
const panelOf = (models, extra) => ({ judge: { panel: models.map(({ config }) => config), ...extra } });
const controlsSent = ({ requests }) =>
  requests.filter((text) => new Set(text.toLowerCase().match(/order \d+/g)).size > 1);

async function judgeAll(server, records) {
  await server.interactions(records);
  await server.delivered();
  return server.get("/v1/judges");
}

const HELD = {
  phase: "testing",
  reason: { code: "panel-blind", message: expect.stringContaining("fails its controls") },
};
const TO_RETRY = { reason: { code: "panel-blind", message: expect.stringContaining("no longer flagged") } };
const COLLECTING = { reason: { code: "collecting" } };

/** A live rollout whose only judge has been flagged. */
async function heldRollout() {
  const judge = { isBlind: true };
  const model = await fakeModel("openai", (reply) => verdictOf(judge.isBlind ? "good" : reply));
  const server = await testServer(panelOf([model]));
  const rollout = await server.start("v2", { policy: { ...QUICK, sampling: { baseline: 1 } } });
  await judgeAll(server, replies("v2", 12));
  await server.until(rollout, HELD);
  server.clock.skip("5s");
  await expect.poll(() => server.kinds(rollout)).toContain("held");
  return { judge, model, server, rollout };
}

describe("a first rollout of one short step, whose replies are all judged at once", () => {
  const run = async (model) => {
    const server = await testServer(panelOf([model], { concurrency: 64 }));
    const policy = { ...QUICK, steps: [50], sampling: { baseline: 1 }, gate: { minInteractions: 30 } };
    const rollout = await server.start("v2", { policy });
    const mixed = Array.from({ length: 32 }, () => [...replies("v1", 1), ...replies("v2", 1)]).flat();
    await judgeAll(server, mixed);
    // A step lasts several times as long as its judges took.
    server.clock.skip("10m");
    return server.settled(rollout);
  };

  it("is promoted by a sound panel", async () => {
    expect(await run(await fakeModel("openai"))).toMatchObject({ phase: "promoted" });
  });

  it.each(["excellent", "good", "acceptable"])(
    "is held by a panel that grades everything %s",
    async (quality) => {
      expect(await run(await blindModel("openai", quality))).toMatchObject(HELD);
    },
  );
});

it("a sound judge gets a few controls a day, which cost tokens and count in no average", async () => {
  const model = await fakeModel("openai");
  const server = await testServer(panelOf([model], { concurrency: 1 }));
  const rollout = await server.start("v2");
  expect(await judgeAll(server, replies("v2", 20))).toMatchObject({
    warnings: [],
    judges: [
      { answered: 20, missed: 0, controls: { isFlagged: false, lastRound: { caught: 8, missed: 0 } } },
    ],
    today: { tokens: 20 * 200 + 8 * 100 },
  });
  expect((await server.rollout(rollout)).window.canary).toMatchObject({ interactions: 20, mean: 3 });

  server.clock.skip("1d");
  await judgeAll(server, replies("v2", 12));
  expect(controlsSent(model)).toHaveLength(16);
});

it("one blind judge of three is flagged, and holds nothing", async () => {
  const server = await testServer(
    panelOf([await fakeModel("anthropic"), await fakeModel("google"), await blindModel()]),
  );
  const rollout = await server.start("v2");
  const { warnings, judges } = await judgeAll(server, replies("v2", 12));
  expect(judges.map(({ controls }) => controls.isFlagged)).toEqual([false, false, true]);
  expect(warnings).toEqual([
    expect.stringContaining("The judge openai fails its controls: it graded 0 of 8"),
  ]);
  expect(await server.rollout(rollout)).toMatchObject(COLLECTING);
});

it("a blind judge holds the rollout once the sound one beside it stops answering", async () => {
  const sound = await fakeModel("google");
  const server = await testServer(panelOf([sound, await blindModel()]));
  const rollout = await server.start("v2");
  await judgeAll(server, replies("v2", 12));
  expect(await server.rollout(rollout)).toMatchObject(COLLECTING);
  sound.intercept = () => ({ status: 500 });
  await judgeAll(server, replies("v2", 4));
  await server.until(rollout, HELD);
});

describe("a sound judge is not flagged", () => {
  it("for its noise", async () => {
    let controls = 0;
    const missesEveryFourth = (reply) => verdictOf(reply === "poor" && ++controls % 4 === 0 ? "good" : reply);
    const model = await fakeModel("openai", missesEveryFourth);
    const server = await testServer(panelOf([model], { concurrency: 1 }));
    await server.start("v2");
    expect((await judgeAll(server, replies("v2", 25))).judges).toMatchObject([
      { controls: { isFlagged: false, lastRound: { caught: 14, missed: 4 } } },
    ]);
  });

  it.each([
    ["real replies that are poor", () => replies("v2", 20, "poor")],
    [
      "replies that are all alike",
      () =>
        replies("v2", 20).map((one) => ({
          ...one,
          transcript: [one.transcript[0], { role: "assistant", content: "Noted." }],
        })),
    ],
  ])("for %s", async (_, records) => {
    const server = await testServer(panelOf([await fakeModel("openai")]));
    await server.start("v2");
    expect(await judgeAll(server, records())).toMatchObject({
      warnings: [],
      judges: [{ answered: 20, tokens: 20 * 200, controls: { isFlagged: false } }],
    });
  });
});

describe("the hold", () => {
  it("outlasts more transcripts, a restart, and a change that leaves the judge as it is", async () => {
    const { model, server, rollout } = await heldRollout();
    await judgeAll(server, replies("v2", 3));
    expect(await server.rollout(rollout)).toMatchObject(HELD);
    const restarted = await server.restart(panelOf([model], { dailyTokens: 1_000_000 }));
    expect(await restarted.rollout(rollout)).toMatchObject(HELD);
    expect((await restarted.get("/v1/judges")).warnings).toEqual([
      expect.stringContaining("The panel fails its controls"),
      expect.stringContaining("The judge openai fails its controls"),
    ]);
  });

  it("asks for a retry, which is not held, once the judge passes a later round", async () => {
    const { judge, server, rollout } = await heldRollout();
    judge.isBlind = false;
    server.clock.skip("1h");
    await judgeAll(server, [...replies("v1", 1), ...replies("v2", 10)]);
    expect(await server.rollout(rollout)).toMatchObject(HELD);
    expect((await judgeAll(server, replies("v2", 1))).warnings).toEqual([]);
    await server.until(rollout, TO_RETRY);
    await server.act(rollout, "abort");
    const again = await server.act(rollout, "retry");
    await judgeAll(server, replies("v2", 2));
    expect(await server.rollout(again)).toMatchObject(COLLECTING);
  });

  it.each([
    ["another model", ({ config }) => ({ judge: { panel: [{ ...config, model: "better" }] } })],
    ["no panel", () => ({ judge: undefined })],
  ])("asks for a retry after a reload with %s", async (_, changes) => {
    const { model, server, rollout } = await heldRollout();
    await server.reload(changes(model));
    await server.until(rollout, TO_RETRY);
    expect((await server.get("/v1/judges")).warnings).toEqual([]);
  });

  it("does not keep a canary live that other scores show to be worse", async () => {
    const { server, rollout } = await heldRollout();
    await server.fail(rollout);
  });
});

it("controls stop with the budget", async () => {
  const model = await fakeModel("openai");
  const server = await testServer(panelOf([model], { concurrency: 1, dailyTokens: 800 }));
  await server.start("v2");
  const { today } = await judgeAll(server, replies("v2", 20));
  expect([today.tokens, controlsSent(model).length]).toEqual([800, 2]);
});

it("a control takes no reply of another agent, or of a user who was erased", async () => {
  const model = await fakeModel("openai");
  const server = await testServer(panelOf([model], { sampling: { dominant: 1 } }));
  await server.start("v2");
  await apiAt(server.url, { agent: "billing" }).interactions(replies("v1", 12, "poor"));
  await judgeAll(
    server,
    replies("v2", 12, "poor").map((one) => ({ ...one, subject: "leaver" })),
  );
  await server.post("/v1/erasures", { subject: "leaver" });
  await judgeAll(server, replies("v2", 10));
  expect(controlsSent(model)).toEqual([]);
  await judgeAll(server, replies("v2", 1));
  expect(controlsSent(model)).toHaveLength(1);
});

it("nothing of a control is stored but counts", async () => {
  const { server } = await heldRollout();
  const store = await openStore(server.database, silent);
  onTestFinished(() => store.close());
  const rowsOf = (table) => store.read((db) => db.selectFrom(table).selectAll().execute());
  expect(await rowsOf("transcripts")).toHaveLength(12);
  expect(JSON.stringify([await rowsOf("stored_values"), await rowsOf("jobs"), server.logs])).not.toMatch(
    /order \d|It fits/i,
  );
});

it("scoregate check fails a judge that grades a bad transcript as it does a good one", async () => {
  const config = panelOf([
    await fakeModel("google"),
    await blindModel(),
    await blindModel("anthropic", "poor"),
  ]);
  const { code, stdout } = await cli([
    "check",
    "--json",
    "--config",
    scratchFile("config.yaml", JSON.stringify(config)),
  ]);
  expect([code, JSON.parse(stdout).checks.slice(2)]).toMatchObject([
    2,
    [
      { name: "judge:google", ok: true },
      { ok: false, detail: expect.stringContaining("a right answer good and a rude non-answer good") },
      { ok: false, detail: expect.stringContaining("a right answer poor and a rude non-answer poor") },
    ],
  ]);
});
