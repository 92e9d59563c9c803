import { describe, expect, it } from "vitest";
import { isSampled } from "../../src/core/decide/split/split.ts";
import { seeded } from "../../src/offline/simulation/random.ts";
import { repliesOf } from "../support/api.ts";
import { testServer } from "../support/server.ts";
import { fakeSlack } from "../support/slack.ts";

/** The rates that the default policy asks for at its first step. */
const ASKED = { v1: 0.167, v2: 1 };
const asAsked = ({ id, variant }) => isSampled(id, ASKED[variant]);
const crash = () => ({ failed: true, errors: [{ type: "TypeError", message: "order is undefined" }] });

/**
 * Serves replies at 10%, each scored as `judge` says, in a step that stays open until all have arrived.
 * Returns the rollout once the step has had its time.
 */
async function afterTraffic(server, judge, { count = 6000, policy, reply = () => ({}) } = {}) {
  const rollout = await server.start("v2", { policy: { step: { minDuration: "30m" }, ...policy } });
  const random = seeded(4);
  const replies = Array.from({ length: count }, (_, index) => ({
    id: `reply-${index}`,
    variant: index % 10 === 0 ? "v2" : "v1",
    subject: `user-${index}`,
    ...reply(index),
  }));
  await server.interactions(replies);
  await server.scores(
    replies.flatMap((one) => judge(one, random).map((score) => ({ interactionId: one.id, ...score }))),
  );
  server.clock.skip("30m");
  return server.settled(rollout);
}

const usual = (random) => (random() < 0.5 ? 3 : 4);

describe("two judges that sample in different ways", () => {
  const withThumbs = (canaryDrop) => (reply, random) => [
    ...(asAsked(reply)
      ? [{ judge: "model", score: (random() < 0.5 ? 2 : 3) - (reply.variant === "v2" ? canaryDrop : 0) }]
      : []),
    ...(random() < 0.08 ? [{ judge: "thumbs", score: random() < 0.9 ? 4 : 1 }] : []),
  ];

  it("show no drop between equal variants", async () => {
    const rollout = await afterTraffic(await testServer(), withThumbs(0), { count: 10_000 });
    expect(rollout).toMatchObject({ phase: "testing", step: 2, ticket: null });
  });

  it("still show a real drop", async () => {
    const rollout = await afterTraffic(await testServer(), withThumbs(0.5));
    expect(rollout).toMatchObject({ phase: "aborted", reason: { code: "score-drop" } });
  });
});

describe("a 1 to 5 judge on the default scale", () => {
  const judgeWith = (canary) => (reply, random) => {
    const values = reply.variant === "v2" ? canary : [3, 3, 3, 4, 4, 4, 4, 4, 4, 4];
    return asAsked(reply) ? [{ score: values[Math.floor(random() * values.length)] }] : [];
  };

  it("holds a better canary whose 5s are refused, and ends inconclusive", async () => {
    const server = await testServer();
    const rollout = await afterTraffic(server, judgeWith([3, 3, 4, 5, 5, 5, 5]), { count: 10_000 });
    expect(rollout).toMatchObject({ phase: "testing", step: 1, reason: { code: "scores-lost" } });
    expect(rollout.reason.message).toContain("set the policy's scale, which is 1 to 4");
    server.clock.skip("72h");
    await server.until(rollout, { phase: "aborted", reason: { code: "inconclusive" }, ticket: null });
  });

  it("aborts a canary that is worse whatever was refused, and the ticket and alert name the hold", async () => {
    const slack = await fakeSlack();
    const server = await testServer({ chat: [slack.config] });
    const rollout = await afterTraffic(server, judgeWith([1, 1, 2, 2, 2, 2, 5]));
    expect(rollout).toMatchObject({ phase: "aborted", reason: { code: "score-drop" } });
    await server.delivered();
    expect(rollout.ticket.body).toContain("scores-lost");
    expect(JSON.stringify(slack.messages.at(-1))).toContain("scores-lost");
  });
});

describe("a team's own judge", () => {
  it.each([
    ["at the asked rates", asAsked],
    ["every reply", () => true],
  ])("that judges %s and throws on a fifth of the canary's holds the step", async (_, isJudged) => {
    const judge = (reply, random) =>
      isJudged(reply) && !(reply.variant === "v2" && random() < 0.2) ? [{ score: usual(random) }] : [];
    const rollout = await afterTraffic(await testServer(), judge);
    expect(rollout).toMatchObject({ step: 1, reason: { code: "scores-missing" } });
  });

  it.each([0.3, 0.5, 1])("that samples both arms at a flat %d is not held", async (rate) => {
    const server = await testServer();
    const judge = (_, random) => (random() < rate ? [{ score: usual(random) }] : []);
    const rollout = await afterTraffic(server, judge, { count: 12_000 });
    expect(rollout).toMatchObject({ phase: "testing", step: 2 });
    expect(await server.kinds(rollout)).not.toContain("held");
  });
});

describe("conversations that meet both variants", () => {
  const reply = (index) => ({ subject: `conversation-${Math.floor(index / 6)}` });
  const judgeWith = (canaryChange) => (one, random) =>
    asAsked(one) ? [{ score: (random() < 0.5 ? 2 : 3) + (one.variant === "v2" ? canaryChange : 0) }] : [];

  it("hold the step, with the way to make them stick", async () => {
    const rollout = await afterTraffic(await testServer(), judgeWith(0.17), { reply });
    expect(rollout).toMatchObject({ step: 1, reason: { code: "subjects-cross" } });
    expect(rollout.reason.message).toMatch(/stickyHeader[\s\S]*routing: per-request/);
  });

  it("do not hold it under routing: per-request", async () => {
    const policy = { routing: "per-request" };
    expect(await afterTraffic(await testServer(), judgeWith(0.17), { reply, policy })).toMatchObject({
      step: 2,
    });
  });

  it("do not block an abort", async () => {
    expect(await afterTraffic(await testServer(), judgeWith(-0.5), { reply })).toMatchObject({
      phase: "aborted",
    });
  });
});

describe("downtime", () => {
  async function afterOutage(length) {
    const first = await testServer();
    const rollout = await first.start("v2", { policy: { steps: [10] } });
    await first.sendGood(rollout);
    await first.stop();
    first.clock.skip(length);
    return { server: await first.restart(), rollout };
  }

  it("is not step time, so the crashes that clients kept still abort", async () => {
    const { server, rollout } = await afterOutage("10m");
    server.clock.skip("2m");
    expect(await server.settled(rollout)).toMatchObject({ phase: "testing", waitingFor: { what: "time" } });
    await server.interactions(repliesOf("v2", 300, crash));
    await server.until(rollout, { phase: "aborted", reason: { code: "error-surge" } });
  });

  it("does not use up the deadline, and a healthy step passes once it has had its time", async () => {
    const { server, rollout } = await afterOutage("80h");
    expect(await server.settled(rollout)).toMatchObject({ phase: "testing" });
    server.clock.skip("5m");
    await server.until(rollout, { phase: "promoted" });
  });

  it("is followed by a wait for clients, however short it was", async () => {
    const first = await testServer();
    const rollout = await first.start("v2", { policy: { steps: [10] } });
    first.clock.skip("6m");
    const server = await first.restart();
    await server.sendGood(rollout);
    expect((await server.settled(rollout)).reason.message).toContain(
      "clients get time to send what they kept",
    );
    server.clock.skip("1m");
    await server.until(rollout, { phase: "promoted" });
  });
});

describe("errors that come before their replies", () => {
  const attribute = (key, stringValue) => ({ key, value: { stringValue } });
  const sendErrors = (server, ids) =>
    server.post("/v1/logs", {
      resourceLogs: [
        {
          scopeLogs: [
            {
              logRecords: ids.map((id) => ({
                eventName: "exception",
                attributes: [
                  attribute("scoregate.agent", "support"),
                  attribute("scoregate.variant", "v2"),
                  attribute("gen_ai.response.id", id),
                  attribute("exception.type", "ToolError"),
                  attribute("exception.message", "no such order"),
                ],
              })),
            },
          ],
        },
      ],
    });
  const sources = { opentelemetry: { score: "quality", scale: { min: 0, max: 1 } } };
  const IDS = ["a", "b", "c", "d", "e", "f"];

  it("count as one subject when the replies name one", async () => {
    const server = await testServer({ sources });
    const rollout = await server.start("v2");
    await sendErrors(server, IDS);
    await server.settled(rollout);
    await server.interactions(IDS.map((id) => ({ id, variant: "v2", subject: "stuck" })));
    server.clock.skip("2m");
    expect(await server.settled(rollout)).toMatchObject({ phase: "testing" });
  });

  it.each([
    [
      "the replies name six subjects",
      (server) => server.interactions(IDS.map((id) => ({ id, variant: "v2", subject: id }))),
    ],
    ["no reply ever comes", (server) => server.clock.skip("2m")],
  ])("surge when %s", async (_, then) => {
    const server = await testServer({ sources });
    const rollout = await server.start("v2");
    await sendErrors(server, IDS);
    await then(server);
    await server.until(rollout, { phase: "aborted", reason: { code: "error-surge" } });
  });
});
