import { expect, it, onTestFinished } from "vitest";
import { createClient, isSampled } from "../../src/client/index.ts";
import { defaultPolicy } from "../../src/core/decide/policy/policy.ts";
import { NO_FLAW } from "../../src/offline/simulation/flaws.ts";
import { manyUsers } from "../../src/offline/simulation/populations.ts";
import { seeded } from "../../src/offline/simulation/random.ts";
import { replyMaker } from "../../src/offline/simulation/replies.ts";
import { typicalScores } from "../../src/offline/simulation/scores.ts";
import { EVERY_DETAIL, REGRESSIONS } from "../../src/offline/simulation/simulate.ts";
import { AGENT, apiAt, QUICK, repliesOf, scoresOf } from "../support/api.ts";
import { cli } from "../support/cli.ts";
import { fakeModel } from "../support/models.ts";
import { testServer } from "../support/server.ts";
import { fakeSlack } from "../support/slack.ts";

const SUBJECTS = 20_000;

/** Serves simulated users through the real client, until the rollout ends, pauses or reaches step 100. */
async function serveUntilStopped(regression) {
  const server = await testServer();
  const rollout = await server.start("v2");
  const client = createClient({ url: server.url, agent: AGENT, fallback: { id: "v1" } });
  onTestFinished(() => client.close());
  await client.ready();
  const { scale } = defaultPolicy;
  const world = { population: manyUsers(SUBJECTS), change: regression, flaw: NO_FLAW, details: EVERY_DETAIL };
  const random = seeded(1);
  const serve = replyMaker(world, { icc: 0.1, scores: typicalScores(scale), scale });

  for (let batch = 0; ; batch++) {
    // The rollout's own salt is random, so the arms are drawn here, at its weight and rates.
    const { weight, sampling } = await server.split();
    for (let index = 0; index < 500; index++) {
      const id = `reply-${batch}-${index}`;
      const subject = Math.floor(random() * SUBJECTS);
      const arm = (100 * subject) / SUBJECTS < weight ? "canary" : "baseline";
      const { report } = serve({ seed: 1, subject, arm, isSampled: isSampled(id, sampling[arm]) }, random);
      const scores = report.isJudged ? report.scores() : [];
      const [latencyMs, tokens] = report.metrics.map(({ value }) => value);
      client.report({
        id,
        variant: arm === "canary" ? "v2" : "v1",
        subject: `user-${subject}`,
        latencyMs,
        tokens,
      });
      for (const score of scores) client.score({ interactionId: id, ...score });
    }
    expect(await client.flush(20_000)).toBe(true);
    const state = await server.settled(rollout);
    if (state.phase !== "testing" || state.step === 5) return state;
  }
}

const [healthy, slower, refunds, rare, unsafe, judge] = REGRESSIONS;

it.each([
  [slower, "paused", "metric:latencyMs"],
  [refunds, "aborted", "category:coding"],
  [rare, "aborted", "category:billing"],
  [unsafe, "aborted", "issue:unsafe"],
  [judge, "paused", "judge:third"],
])(
  "the default guardrails stop a canary in which $name",
  { timeout: 90_000 },
  async (regression, phase, key) => {
    const rollout = await serveUntilStopped(regression);
    expect(rollout.phase).toBe(phase);
    expect(rollout.guardrails.filter(({ state }) => state === "tripped").map((one) => one.key)).toContain(
      key,
    );
    expect(rollout.ticket?.data.verdict.code).toBe(phase === "aborted" ? "guardrail" : undefined);
  },
);

it("and let a healthy one reach step 100", { timeout: 90_000 }, async () => {
  expect(await serveUntilStopped(healthy)).toMatchObject({ phase: "testing", step: 5 });
});

async function sendLatencies(server, factor) {
  const replies = [
    ...repliesOf("v1", 200, (index) => ({ latencyMs: 500 + index })),
    ...repliesOf("v2", 200, (index) => ({ latencyMs: factor * (500 + index) })),
  ];
  await server.interactions(replies);
  await server.scores(replies.map(({ id }, index) => ({ interactionId: id, score: 3 + (index % 2) })));
}

it("a pause alerts, and approving accepts that harm for the rest of the rollout, on the record", async () => {
  const slack = await fakeSlack();
  const server = await testServer({ chat: [slack.config] });
  const rollout = await server.start("v2", { policy: { ...QUICK, steps: [50, 50] } });
  await sendLatencies(server, 3);
  await server.until(rollout, { phase: "paused", tripped: ["metric:latencyMs"] });
  const status = await cli(["status", AGENT, "--url", server.url]);
  expect(status.stdout).toContain("tripped: latencyMs 1,799 against 600 (limit 2 times)");
  expect(await server.get("/metrics")).toContain('kind="metric",name="latencyMs",state="tripped"} 1');
  for (const [action, body] of [
    ["resume", {}],
    ["approve", { expect: { tripped: [] } }],
  ])
    expect((await server.call("POST", `/v1/rollouts/${rollout.id}/${action}`, body)).status, action).toBe(
      409,
    );

  expect((await cli(["approve", AGENT, "--url", server.url])).code).toBe(0);
  await server.until(rollout, { phase: "testing", step: 2 });
  await sendLatencies(server, 3);
  await server.until(rollout, { phase: "promoted" });
  await server.delivered();
  expect(slack.texts()).toEqual([
    expect.stringContaining("latencyMs 1,799 against 600"),
    expect.stringContaining("Accepted by a person: latencyMs"),
  ]);
  const approval = (await server.decisions(rollout)).find(({ kind }) => kind === "approved");
  expect(approval.reason.message).toBe("v2 approved by local, who accepted the change in latencyMs.");
});

it("a promotion's alert mentions a clear change that stayed within its limit", async () => {
  const slack = await fakeSlack();
  const server = await testServer({ chat: [slack.config] });
  const rollout = await server.start("v2", { policy: { ...QUICK, steps: [50] } });
  await sendLatencies(server, 1.5);
  await server.until(rollout, { phase: "promoted" });
  await server.delivered();
  expect(slack.texts().at(-1)).toContain("Changed without tripping a guardrail: latencyMs 899 against 600");
});

it("where lower is better, six times the toxicity is rolled back, and the most toxic replies come first", async () => {
  const server = await testServer();
  const rollout = await server.start("v2", {
    policy: { ...QUICK, scale: { min: 0, max: 1, better: "lower" } },
  });
  await server.scores([...scoresOf("v1", [0.02, 0.08]), ...scoresOf("v2", [0.12, 0.48])]);
  const { ticket } = await server.until(rollout, { reason: { code: "score-drop" } });
  expect(ticket.data.worstInteractions[0].score).toBe(0.48);
});

it("a metric's score stays out of the average, and a value that is no number costs only that metric", async () => {
  const server = await testServer();
  const rollout = await server.start("v2");
  const client = createClient({ url: server.url, agent: AGENT, fallback: { id: "v1" } });
  client.report({ id: "one", variant: "v2", tokens: Number.NaN, cost: 0.5, metrics: { 'a "b"': true } });
  client.score({ interactionId: "one", score: "pass" });
  client.score({ interactionId: "one", metric: "toxicity", score: 0.01 });
  expect(await client.close()).toBe(true);

  const { window, guardrails } = await server.rollout(rollout);
  expect(window.canary).toMatchObject({ interactions: 1, mean: 4 });
  expect(Object.fromEntries(guardrails.map((one) => [one.name, one]))).toMatchObject({
    tokens: { lost: 1 },
    cost: { lost: 0, state: "collecting" },
    toxicity: { state: "unguarded" },
  });
  expect(await server.get("/metrics")).toContain('name="a \\"b\\"",state="unguarded"} 1');
});

it("the ticket names the keys that changed, and only operators see their values and a judge's reasoning", async () => {
  const tokens = [
    { name: "on-call", role: "operator", token: "operator-secret" },
    { name: "wall", role: "viewer", token: "viewer-secret" },
  ];
  const server = await testServer({ tokens });
  const config = (prompt) => ({ model: "same", prompt });
  const rollout = await server.start("v2", {
    baseline: { id: "v1", config: config("private old") },
    canary: { id: "v2", config: config("private new") },
  });
  const details = { reasoning: "private words", url: "https://private.example/trace" };
  await server.scores([...scoresOf("v1", [3, 4]), ...scoresOf("v2", [1, 2], 200, details)]);
  const { ticket } = await server.until(rollout, { phase: "aborted" });
  const [{ id, url }] = ticket.data.worstInteractions;
  expect([ticket.data.changes, url]).toEqual([
    [{ path: "prompt" }],
    `${server.url}/#/interaction?agent=support&id=${id}`,
  ]);
  expect(ticket.body).not.toContain("private");

  const paths = [`/v1/rollouts/${rollout.id}/changes`, `${server.base}/interactions/${id}`];
  expect(await Promise.all(paths.map(server.get))).toMatchObject([
    { changes: [{ values: { baseline: "private old", canary: "private new" } }] },
    { scores: [details] },
  ]);
  const viewer = apiAt(server.url, { token: "viewer-secret" });
  expect(JSON.stringify(await Promise.all(paths.map(viewer.get)))).not.toContain("private");
});

it.each([
  [50_000_000, "daily budget of 50,000,000 covers it."],
  [1_000_000, "daily budget of 1,000,000 does not cover that"],
])("start says what judging will cost, against a budget of %i", async (dailyTokens, verdict) => {
  const server = await testServer({ judge: { panel: [(await fakeModel("openai")).config], dailyTokens } });
  const { stdout } = await cli(["start", AGENT, "v2", "--baseline", "v1", "--url", server.url]);
  expect(stdout).toMatch(/about 4,\d00 transcripts and 1\d,000,000 tokens/);
  expect(stdout).toContain(verdict);
});

it("a metric's lost value is counted once, and can be corrected", async () => {
  const server = await testServer();
  const rollout = await server.start("v2");
  const lostAfter = async (score) => {
    await server.scores([{ interactionId: "one", variant: "v2", metric: "toxicity", score }]);
    return (await server.rollout(rollout)).guardrails.find(({ name }) => name === "toxicity").lost;
  };
  expect([await lostAfter("NaN"), await lostAfter("NaN"), await lostAfter(0.1)]).toEqual([1, 1, 0]);
});

it("a rollout that is aborted while it is paused for a guardrail no longer waits for it", async () => {
  const server = await testServer();
  const rollout = await server.start("v2");
  await sendLatencies(server, 3);
  await server.until(rollout, { phase: "paused" });
  expect(await server.act(rollout, "abort")).toMatchObject({ tripped: [], reason: { code: "manual" } });
});
