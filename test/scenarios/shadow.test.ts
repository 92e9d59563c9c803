import { describe, expect, it } from "vitest";
import { ticketData } from "../../src/core/report/ticket/rollback-schema.ts";
import { seeded } from "../../src/offline/simulation/random.ts";
import { repliesOf, scoresOf } from "../support/api.ts";
import { tablesHolding } from "../support/database.ts";
import { fakeModel, orderTranscriptOf, transcriptOf } from "../support/models.ts";
import { AS_GOOD, pairsOf, SHADOW_FIRST, scoresOfPairs, sendPairs, WORSE } from "../support/pairs.ts";
import { testServer } from "../support/server.ts";
import { fakeSlack } from "../support/slack.ts";
import { triageWorld } from "../triage/world.ts";

async function inShadow(policy = {}, settings = {}) {
  const server = await testServer(settings);
  return { server, rollout: await server.start("v2", { policy: { ...SHADOW_FIRST, ...policy } }) };
}

const SLOW = { step: { minDuration: "1h" } };

describe("a shadow step", () => {
  it("gives the canary no user, and says what it costs", async () => {
    const { server, rollout } = await inShadow({ sampling: { shadow: 0.25 } });
    expect(await server.split()).toMatchObject({
      canary: null,
      weight: 0,
      shadow: { canary: { id: "v2" }, rate: 0.25 },
    });
    expect(rollout).toMatchObject({ phase: "testing", hadTraffic: false, judging: { shadowPairs: 200 } });
  });

  it("stops a worse canary, with a ticket and an alert that say that no user met it", async () => {
    const slack = await fakeSlack();
    const { server, rollout } = await inShadow({}, { chat: [slack.config] });
    await sendPairs(server, pairsOf(200), WORSE);
    const { reason, ticket, hadTraffic, warning } = await server.until(rollout, { phase: "aborted" });
    expect(reason.message).toMatch(/^v2 stopped in shadow, before it had traffic.*drop 0.5\d.*200 pairs/);
    expect([hadTraffic, warning, (await server.split()).shadow]).toEqual([false, null, undefined]);
    expect(ticket.body).toContain("No user met the change.");
    expect(ticketData.parse(ticket.data).worstInteractions).toHaveLength(10);
    await server.delivered();
    expect(JSON.stringify(slack.messages)).toContain("Every user stayed on v1.");

    const { items } = await server.get(`/v1/rollouts/${rollout.id}/pairs`);
    expect(items.map(({ baseline, canary }) => [baseline.score, canary.score])).toEqual(
      Array(10).fill([4, 2]),
    );
    expect(items.every(({ baseline, canary }) => baseline.subject === canary.subject)).toBe(true);
  });

  it("does not say that no user met a canary whose replies came as seen", async () => {
    const { server, rollout } = await inShadow();
    await server.interactions(repliesOf("v2", 3));
    await sendPairs(server, pairsOf(200), WORSE);
    const { ticket, pairs } = await server.until(rollout, { phase: "aborted" });
    expect([pairs.seen, ticket.body.includes("No user met")]).toEqual([3, false]);
  });

  it("passes a canary that is as good, whose unseen replies then count nowhere", async () => {
    const { server, rollout } = await inShadow();
    await sendPairs(server, pairsOf(200), AS_GOOD);
    await server.until(rollout, { step: 2, weight: 50, hadTraffic: true, pairs: null });
    const late = pairsOf(5).map(([, canary]) => ({ ...canary, failed: true }));
    expect((await server.interactions(late)).uncounted).toMatchObject([{ reason: "shadow-over" }]);
    await server.interactions(repliesOf("v2", 1));
    expect((await server.get(`/v1/rollouts/${rollout.id}/steps/2`)).replies).toEqual({
      baseline: 0,
      canary: 1,
    });
    expect((await server.get(`/v1/rollouts/${rollout.id}/cohort`)).items).toHaveLength(1);
    expect((await server.get(`/v1/rollouts/${rollout.id}/cohort.csv`)).trim().split("\n")).toHaveLength(2);
  });

  it("is rolled back for the canary's errors, and not for those of both", async () => {
    const { server, rollout } = await inShadow();
    const broken = { failed: true, errors: [{ type: "ToolError", message: "no such tool" }] };
    await server.interactions(pairsOf(60, () => [broken, broken]).flat());
    expect(await server.settled(rollout)).toMatchObject({ phase: "testing" });
    const timedOut = { failed: true, errors: [{ type: "ReplyTimeout", message: "too slow" }] };
    await server.interactions(pairsOf(40, () => [{}, timedOut]).flat());
    const { reason } = await server.until(rollout, { phase: "aborted" });
    expect(reason.message).toContain("hit 40 subjects on the canary and 0 on the baseline, over 100 pairs");
  });

  it("is rolled back for more failures, even among a few subjects who meet some in both arms", async () => {
    const { server, rollout } = await inShadow();
    const halves = (index) =>
      [index < 40, index >= 260].map((failed) => ({ subject: `user-${index % 20}`, failed }));
    await server.interactions(pairsOf(400, halves).flat());
    await server.until(rollout, { phase: "aborted", reason: { code: "error-surge" } });
  });

  it.each([
    ["from too few subjects", () => Array(2).fill({ subject: "ann" })],
    ["of different requests", () => [{ request: "a" }, { request: "b" }]],
  ])("stops at three windows of pairs %s, and says so", async (_, halves) => {
    const { server, rollout } = await inShadow({ gate: { minInteractions: 20, maxInteractions: 20 } });
    await sendPairs(server, pairsOf(60, halves), AS_GOOD);
    expect((await server.split()).shadow.rate).toBe(0);
    server.clock.skip("2h");
    const message = expect.stringContaining("It takes no more than these 60 pairs");
    await server.until(rollout, { reason: { code: "stalled", message } });
  });

  it("pauses for a guardrail, and wants no pairs meanwhile", async () => {
    const { server, rollout } = await inShadow();
    await sendPairs(
      server,
      pairsOf(200, (index) => [{ cost: 100 + index }, { cost: 500 + index }]),
      AS_GOOD,
    );
    const { reason } = await server.until(rollout, { phase: "paused", tripped: ["metric:cost"] });
    expect([reason.message.startsWith("v2 paused in shadow."), (await server.split()).shadow.rate]).toEqual([
      true,
      0,
    ]);
  });

  it("wants no more pairs once it is full, and is not stalled for that", async () => {
    const { server, rollout } = await inShadow({
      gate: { maxInteractions: 200 },
      step: { minDuration: "2d" },
    });
    const justPastTheLimit = (index) =>
      [
        [4, 1],
        [1, 4],
        [4, 3.4],
      ][index % 3];
    await sendPairs(server, pairsOf(199), justPastTheLimit);
    expect((await server.split()).shadow.rate).toBe(1);
    await sendPairs(server, pairsOf(401), justPastTheLimit);
    server.clock.skip("3h");
    expect((await server.split()).shadow.rate).toBe(0);
    expect((await server.rollout(rollout)).reason.code).toBe("confirming");
  });

  it("says what the code lacks, alerts, and is never skipped", async () => {
    const { server, rollout } = await inShadow();
    await server.interactions(repliesOf("v1", 30));
    await server.sendGood(rollout);
    const lack =
      "No pair has come, among 430 replies. The agent makes them if it calls run with the shadow option";
    expect((await server.settled(rollout)).reason.message).toContain(lack);
    server.clock.skip("2h");
    await expect.poll(() => server.kinds(rollout)).toContain("stalled");
    server.clock.skip("72h");
    const { reason, ticket } = await server.until(rollout, { phase: "aborted" });
    expect([reason.code, reason.message.includes(lack), ticket]).toEqual(["inconclusive", true, null]);
  });
});

describe("what is no whole pair", () => {
  it("decides nothing, and is counted", async () => {
    const { server, rollout } = await inShadow(SLOW);
    const whole = pairsOf(10);
    await sendPairs(server, whole, AS_GOOD);
    const again = whole.map((halves) => halves.map((half) => ({ ...half, id: `${half.id}-again` })));
    const halves = pairsOf(250, () => [{}, { errors: [{ message: "broken" }] }]).map(([, canary]) => [
      canary,
    ]);
    const otherUsers = pairsOf(120, () => [{}, { subject: "someone else" }]);
    const otherQuestions = pairsOf(130, (index) => [
      { transcript: orderTranscriptOf(index) },
      { transcript: orderTranscriptOf(index + 1) },
    ]);
    await sendPairs(server, [...whole, ...again, ...halves, ...otherUsers, ...otherQuestions], () => [4, 1]);
    expect(await server.settled(rollout)).toMatchObject({
      phase: "testing",
      window: { drop: 0, canary: { interactions: 10 } },
      pairs: { whole: 10, judged: 10, halves: 250, mismatched: 250, repeated: 20 },
    });
    expect((await server.get(`/v1/rollouts/${rollout.id}/pairs`)).items).toEqual([]);
  });

  it("is whole if its halves name one request, whatever their transcripts say", async () => {
    const { server, rollout } = await inShadow();
    const halves = () => [1, 2].map((order) => ({ request: "r", transcript: orderTranscriptOf(order) }));
    await server.interactions(pairsOf(1, halves).flat());
    expect((await server.rollout(rollout)).pairs).toMatchObject({ whole: 1, mismatched: 0 });
  });

  it.each([
    ["halves", "replies-missing", ([baseline]) => [baseline], () => [1]],
    ["scores", "scores-missing", (halves) => halves, () => [1]],
  ])("holds the step when the canary's %s go missing", async (_, code, reported, scoresAt) => {
    const { server, rollout } = await inShadow();
    await sendPairs(server, pairsOf(80).map(reported), scoresAt);
    await sendPairs(server, pairsOf(220), AS_GOOD);
    await server.until(rollout, { step: 1, reason: { code } });
  });

  it("holds the step when one of two judges fails on the canary", async () => {
    const { server, rollout } = await inShadow();
    const pairs = pairsOf(200);
    await server.scores(scoresOfPairs(pairs, (index) => [4, index % 3 ? undefined : 4], { judge: "facts" }));
    await sendPairs(server, pairs, AS_GOOD);
    await server.until(rollout, { step: 1, reason: { code: "panel-lopsided" } });
  });

  it("counts a judge only where it scored both halves", async () => {
    const { server, rollout } = await inShadow();
    const pairs = pairsOf(20);
    await sendPairs(server, pairs, AS_GOOD);
    await server.scores(scoresOfPairs(pairs, () => [undefined, 1], { judge: "harsh" }));
    expect((await server.rollout(rollout)).window.drop).toBe(0);
  });
});

it("a shadow step's figures do not depend on the order of its records, or on a restart", async () => {
  const random = seeded(3);
  const pairs = pairsOf(120, (index) => {
    const subject = index % 4 === 0 ? null : `user-${index % 9}`;
    return [0, 1].map((side) => ({
      subject: side === 1 && index % 7 === 0 ? null : subject,
      latencyMs: 100 + Math.floor(900 * random()),
      failed: random() < 0.05,
    }));
  });
  const anyScores = () => [0, 1].map(() => (random() < 0.9 ? 1 + Math.floor(4 * random()) : undefined));
  const scores = ["a", "b"].flatMap((judge) =>
    scoresOfPairs(pairs, anyScores, { judge, category: "coding" }),
  );
  const records = [...pairs.flat(), ...scores];
  const send = async (server, some) => {
    await server.scores(some.filter(({ interactionId }) => interactionId));
    await server.interactions(some.filter(({ id }) => id));
  };
  const figuresOf = async (server, rollout) => {
    const { timeline: _, ...evidence } = await server.get(`/v1/rollouts/${rollout.id}/steps/1`);
    const { pairs: counts, uncounted } = await server.rollout(rollout);
    evidence.judges.sort((left, right) => left.name.localeCompare(right.name));
    const rounded = (_key, value) => (typeof value === "number" ? Number(value.toFixed(6)) : value);
    return JSON.parse(JSON.stringify({ evidence, counts, uncounted }, rounded));
  };

  const inOrder = await inShadow(SLOW);
  await inOrder.server.interactions(pairs.flat());
  await inOrder.server.scores(scores);
  let { server, rollout } = await inShadow(SLOW);
  const shuffled = records.map((record) => [random(), record]).sort(([left], [right]) => left - right);
  for (let start = 0; start < shuffled.length; start += 60) {
    if (start === 300) server = await server.restart();
    await send(
      server,
      shuffled.slice(start, start + 70).map(([, record]) => record),
    );
  }
  const expected = await figuresOf(inOrder.server, inOrder.rollout);
  expect(expected.counts.judged).toBeGreaterThan(90);
  expect(await figuresOf(server, rollout)).toEqual(expected);
});

it("the panel judges both halves, whatever it samples otherwise", async () => {
  const model = await fakeModel("openai");
  const gate = { minInteractions: 20, minSubjects: 10 };
  const { server, rollout } = await inShadow({ gate }, { judge: { panel: [model.config] } });
  const halves = () => [{ transcript: transcriptOf("good") }, { transcript: transcriptOf("poor") }];
  await server.interactions(pairsOf(20, halves).flat());
  await server.until(rollout, { phase: "aborted", window: { drop: 2 } });
});

it("unseen replies are in no agent's health, traffic or findings", async () => {
  const world = await triageWorld();
  const { server } = world;
  const rollout = await server.start("v2", { policy: SHADOW_FIRST });
  const broken = { failed: true, model: "new", errors: [{ type: "ToolError", message: "no such tool" }] };
  const pairs = pairsOf(100, () => [{}, broken]);
  await server.scores(scoresOfPairs(pairs, () => [4, 1]));
  await server.interactions(pairs.flat());
  await server.until(rollout, { phase: "aborted" });
  const health = await server.get(`${server.base}/health`);
  expect(health).toMatchObject({ overall: { replies: 100, failed: 0, score: 4 } });
  expect(health.worst.filter(({ shadow }) => shadow)).toEqual([]);
  expect((await server.start("v3")).forecast.repliesPerDay).toBe(100 * 24 * 60);
  await world.runNow();
  const { items } = await server.get("/v1/findings");
  expect(items).toMatchObject([{ rolloutId: rollout.id, subjects: 0 }]);
});

it("erasure reaches both halves of a pair, also one that names no subject or comes late", async () => {
  const model = await fakeModel("openai");
  const { server, rollout } = await inShadow({}, { judge: { panel: [model.config] } });
  const transcript = [{ role: "user", content: "I am Zebulon" }, ...transcriptOf("good")];
  const halves = (index) => [
    { subject: "zebulon", pair: `zebulon-${index}`, transcript },
    { subject: index % 2 ? null : "zebulon", pair: `zebulon-${index}`, transcript },
  ];
  const [first, second, ...unfinished] = pairsOf(4, halves);
  const [[namedLate, namelessEarly]] = pairsOf(1, () => halves(5));
  const repeat = { ...second[1], id: "again", errors: [{ message: "Zebulon is unknown" }] };
  await server.interactions([
    ...first,
    ...second,
    repeat,
    namelessEarly,
    ...unfinished.map(([baseline]) => baseline),
  ]);
  await server.delivered();
  const before = await server.rollout(rollout);
  expect(await tablesHolding(server.database, /zebulon/i)).toContain("transcripts");

  await server.post("/v1/erasures", { subject: "zebulon" });
  await server.interactions([
    { ...namedLate, at: "2020-01-01T00:00:00Z" },
    ...unfinished.map(([, canary]) => canary),
  ]);
  expect(await tablesHolding(server.database, /zebulon/i)).toEqual([]);
  expect(await server.rollout(rollout)).toMatchObject({ pairs: before.pairs, window: before.window });
});

it("later steps allow for each subject's level in the shadow step, if the policy says so", async () => {
  const dropUnder = async (gate) => {
    const { server, rollout } = await inShadow({ gate, guardrails: false });
    const levelOf = (index) => (index % 40 < 20 ? 4 : 2);
    const halves = (index) => Array(2).fill({ subject: `user-${index % 40}` });
    await sendPairs(server, pairsOf(400, halves), (index) => [levelOf(index), levelOf(index)]);
    await server.until(rollout, { step: 2, phase: "testing" });
    // Retention sweeps at a start, and must leave the levels.
    const restarted = await server.restart();
    restarted.clock.skip("11m");
    // The variants are alike, but the baseline drew 15 of the 20 subjects who score high.
    const scores = scoresOf("v1", [0], 400).map((score, index) => ({
      ...score,
      variant: index % 40 < 15 || index % 40 >= 35 ? "v1" : "v2",
      subject: `user-${index % 40}`,
      score: levelOf(index),
    }));
    await restarted.scores(scores);
    return (await restarted.get(`/v1/rollouts/${rollout.id}/steps/2`)).drop;
  };
  expect(await dropUnder({})).toBeCloseTo(1);
  expect(await dropUnder({ adjustForSubjects: true })).toBeCloseTo(0);
});
