import { describe, expect, it } from "vitest";
import { apiAt, QUICK, repliesOf, scoresOf } from "../support/api.ts";
import { testServer } from "../support/server.ts";
import { fakeSlack } from "../support/slack.ts";

const failing = (message) => () => ({ errors: [{ type: "ProviderError", message }] });

describe("a judge that gives nothing usable", () => {
  it.each([
    ["silence", [], undefined],
    [
      "NaN",
      [Number.NaN, "NaN"],
      "score: must be a number, or one of poor, acceptable, good, excellent, pass, fail, true, false",
    ],
    ["pass and fail on a scale of 1 to 4", [0, 1, 1, 1], "score: 0 is off the policy's scale of 1 to 4"],
  ])("%s never advances, stalls once in chat, and ends inconclusive", async (_, values, rejection) => {
    const slack = await fakeSlack();
    const server = await testServer({ chat: [slack.config] });
    const rollout = await server.start("v2");
    const count = values.length * 100;
    const { rejected } = await server.scores([
      ...scoresOf("v1", values, count),
      ...scoresOf("v2", values, count),
    ]);
    expect(rejected[0]?.message).toBe(rejection);

    server.clock.skip("2h");
    await expect.poll(slack.texts).toEqual([expect.stringContaining("stalled")]);
    server.clock.skip("69h");
    expect(await server.settled(rollout)).toMatchObject({ phase: "testing", step: 1 });
    server.clock.skip("1h");

    await server.until(rollout, {
      phase: "aborted",
      weight: 0,
      reason: { code: "inconclusive" },
      ticket: null,
    });
    await server.delivered();
    expect(slack.texts()).toEqual([
      expect.any(String),
      expect.stringContaining("too little evidence to lean either way"),
    ]);
  });
});

it("an error that the baseline never had aborts", async () => {
  const server = await testServer();
  const rollout = await server.start("v2");
  await server.interactions(repliesOf("v2", 6, (index) => failing(`no tool for request ${index}`)()));

  const { ticket, reason } = await server.until(rollout, {
    phase: "aborted",
    reason: { code: "error-surge" },
  });
  expect(ticket.data.errorClusters[0]).toMatchObject({
    isNew: true,
    surged: true,
    subjects: { baseline: 0, canary: 6 },
  });
  expect(reason.message + ticket.body).not.toMatch(/NaN|Infinity/);
});

it("of a clearly worse canary and a clearly better one, only the worse aborts", async () => {
  const { url } = await testServer();
  const outcome = async (agent, canaryScores) => {
    const api = apiAt(url, { agent });
    const rollout = await api.start("v2");
    await api.scores([...scoresOf("v1", [2, 3]), ...scoresOf("v2", canaryScores)]);
    return api.settled(rollout);
  };
  expect(await outcome("worse", [1, 2])).toMatchObject({ phase: "aborted", reason: { code: "score-drop" } });
  expect(await outcome("better", [3, 4])).toMatchObject({ phase: "testing", step: 2 });
});

describe("what is not the canary's fault neither aborts nor holds for good", () => {
  /** Past the first minute of a step at 10%, sends the trouble and then healthy scores, and expects the next step. */
  const passesDespite = async (trouble, request) => {
    const server = await testServer();
    const rollout = await server.start("v2", request);
    server.clock.skip("2m");
    await trouble(server, rollout);
    expect(await server.pass(rollout)).toMatchObject({ phase: "testing", step: 2 });
  };
  const inShares = (count, baseline, canary = baseline) =>
    Array.from({ length: count / 10 }, () => [
      ...repliesOf("v1", 9, baseline),
      ...repliesOf("v2", 1, canary),
    ]).flat();

  it("an outage in both arms", () =>
    passesDespite((server) =>
      server.interactions(inShares(3000, () => ({ failed: true, ...failing("503 overloaded")() }))),
    ));

  it("one user who retries 600 times", () =>
    passesDespite(async (server) => {
      await server.interactions(
        repliesOf("v2", 600, () => ({ subject: "stuck", failed: true, ...failing("bad input")() })),
      );
      await server.scores(scoresOf("v2", [1], 600, { subject: "stuck" }));
      await server.scores([...scoresOf("v1", [3, 4], 150), ...scoresOf("v2", [3, 4], 700)]);
    }));

  it("an old error in new words", () =>
    passesDespite((server) =>
      server.interactions(inShares(1000, failing("rate limit exceeded"), failing("too many requests"))),
    ));

  it("an outside judge that samples at its own rates", async () => {
    const server = await testServer();
    const rollout = await server.start("v2");
    server.clock.skip("2m");
    const replies = inShares(5000, () => ({}));
    await server.interactions(replies);
    server.clock.skip("1s");
    const judged = replies.filter((_, index) => index % 20 < 10);
    await server.scores(
      judged.map(({ id }, index) => ({ interactionId: id, score: 3 + (Math.floor(index / 10) % 2) })),
    );
    server.clock.skip("1m");
    expect(await server.settled(rollout)).toMatchObject({ phase: "testing", step: 2 });
    expect(await server.kinds(rollout)).not.toContain("held");
  });

  it("old weights that linger after a step", async () => {
    const server = await testServer();
    const rollout = await server.start("v2");
    await server.pass(rollout);
    server.clock.skip("2m");
    await server.interactions(inShares(1000, failing("flaky tool")));
    await server.settled(rollout);
    expect(await server.kinds(rollout)).not.toContain("held");
    server.clock.skip("1m");
    await expect.poll(() => server.kinds(rollout)).toContain("held");

    const atFivePercent = Array.from({ length: 200 }, () => [
      ...repliesOf("v1", 19),
      ...repliesOf("v2", 1),
    ]).flat();
    await server.interactions(atFivePercent);
    await expect.poll(() => server.kinds(rollout)).toContain("cleared");
    expect(await server.pass(rollout)).toMatchObject({ phase: "testing", weight: 20 });
  });

  it("subjects that reach both arms, where requests are routed one by one", () =>
    passesDespite(
      async (server) => {
        const replies = inShares(3000, failing("flaky tool"));
        await server.interactions(
          replies.map((reply, index) => ({ ...reply, subject: `user-${index % 701}` })),
        );
      },
      { policy: { ...QUICK, routing: "per-request" } },
    ));
});

it("a canary that crashes on its hardest requests is aborted, although its average is higher", async () => {
  const server = await testServer();
  const rollout = await server.start("v2", { policy: {} });
  await server.scores([...scoresOf("v1", [4, 4, 4, 1]), ...scoresOf("v2", [4])]);
  await server.interactions([
    ...repliesOf("v1", 700),
    ...repliesOf("v2", 80, (index) => ({ failed: index % 4 === 0 })),
  ]);

  const { window, reason } = await server.until(rollout, {
    phase: "aborted",
    reason: { code: "error-surge" },
  });
  expect(window.drop).toBeLessThan(0);
  expect(reason.message).toContain("Failed replies hit 20 subjects");
});

it("a canary whose bad replies are scored ten minutes late is aborted, not promoted", async () => {
  const server = await testServer();
  let rollout = await server.start("v2", { policy: {} });
  const late = [];
  for (let minute = 0; minute < 60 && rollout.phase === "testing"; minute++) {
    const bad = repliesOf("v2", 25);
    await server.interactions(bad);
    late.push(bad.map(({ id }) => ({ interactionId: id, score: 1 })));
    await server.scores([
      ...scoresOf("v1", [3, 4], 100),
      ...scoresOf("v2", [3, 4], 75),
      ...(late[minute - 10] ?? []),
    ]);
    server.clock.skip("1m");
    rollout = await server.settled(rollout);
  }
  expect(rollout).toMatchObject({ phase: "aborted", reason: { code: "score-drop" } });
});
