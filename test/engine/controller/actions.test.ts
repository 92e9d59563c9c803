import { describe, expect, it } from "vitest";
import { QUICK, repliesOf } from "../../support/api.ts";
import { testServer } from "../../support/server.ts";
import { fakeSlack } from "../../support/slack.ts";

it("each step is a decision that keeps its numbers and its actor", async () => {
  const server = await testServer();
  const rollout = await server.start("v2");
  await server.pass(rollout);
  expect(await server.decisions(rollout)).toMatchObject([
    { kind: "started", actor: "local", weight: 0, numbers: null },
    { kind: "applied", step: 1, weight: 10 },
    {
      kind: "advanced",
      actor: "gate",
      numbers: { step: 1, canary: { interactions: 200, mean: 3.5 }, drop: 0, p: 0.5 },
    },
    { kind: "applied", actor: "gate", step: 2, weight: 5 },
  ]);
});

it("a step advances at its minimum time, with no new evidence to wake it", async () => {
  const server = await testServer();
  const rollout = await server.start("v2", { policy: {} });
  expect(await server.pass(rollout)).toMatchObject({ step: 1, waitingFor: { what: "time" } });
  server.clock.skip("5m");
  await server.until(rollout, { step: 2, weight: 5 });
});

describe("a pause", () => {
  it("keeps the weight past the deadline, and the step goes on after a resume", async () => {
    const server = await testServer();
    const rollout = await server.start("v2");
    await server.act(rollout, "pause");
    server.clock.skip("100h");
    expect(await server.act(rollout, "resume")).toMatchObject({ phase: "testing", weight: 10 });

    await server.act(rollout, "pause");
    expect(await server.pass(rollout)).toMatchObject({ phase: "paused", weight: 10 });
    expect(await server.act(rollout, "resume")).toMatchObject({ phase: "testing", weight: 5 });
  });

  it("lets an abort through", async () => {
    const server = await testServer();
    const rollout = await server.start("v2");
    await server.act(rollout, "pause");
    expect(await server.fail(rollout)).toMatchObject({ weight: 0, reason: { code: "score-drop" } });
  });
});

describe("an approval", () => {
  it("is announced, and is the only way into its step", async () => {
    const slack = await fakeSlack();
    const server = await testServer({ chat: [slack.config] });
    const rollout = await server.start("v2", {
      policy: { ...QUICK, steps: [50, 100], approveBefore: [100] },
    });
    expect((await server.call("POST", `/v1/rollouts/${rollout.id}/approve`)).status).toBe(409);

    await server.sendGood(rollout);
    await server.until(rollout, { phase: "paused", weight: 50, waitingFor: { what: "approval" } });
    await expect.poll(slack.texts).toEqual([expect.stringContaining("scoregate approve support")]);
    expect((await server.call("POST", `/v1/rollouts/${rollout.id}/resume`)).status).toBe(409);

    expect(await server.act(rollout, "approve")).toMatchObject({ phase: "testing", weight: 95 });
    expect(await server.pass(rollout)).toMatchObject({ phase: "promoted", step: 2 });
  });

  it("can be asked for before any traffic moves", async () => {
    const server = await testServer();
    const rollout = await server.start("v2", { policy: { approveBefore: [10] } });
    expect([rollout.phase, (await server.split()).canary]).toEqual(["paused", null]);
    expect(await server.act(rollout, "approve")).toMatchObject({ phase: "testing", weight: 10 });
  });
});

describe("with a target that takes time", () => {
  const withSlowTarget = async () => {
    const target = {
      upTo: 0,
      report({ desired }) {
        return desired.weight <= target.upTo
          ? { kind: "applied" }
          : { kind: "pending", note: "No pod is ready." };
      },
    };
    const server = await testServer({}, { target });
    const rollout = await server.start("v2", { policy: { ...QUICK, steps: [10, 50] } });
    const applyUpTo = async (weight, shape) => {
      target.upTo = weight;
      server.clock.skip("5s");
      return server.until(rollout, shape);
    };
    return { server, target, rollout, applyUpTo };
  };

  it("clients see an increase only once it is applied, and the window opens then", async () => {
    const { server, rollout, applyUpTo } = await withSlowTarget();
    expect(rollout).toMatchObject({ phase: "starting", weight: 0, window: null });
    expect(rollout.reason.message).toContain("No pod is ready.");
    expect(await server.split()).toMatchObject({ canary: null });

    await applyUpTo(10, { phase: "testing", weight: 10 });
    expect(await server.pass(rollout)).toMatchObject({ phase: "starting", step: 2, weight: 10 });
    expect(await server.split()).toMatchObject({ weight: 10 });

    await applyUpTo(50, { phase: "testing", weight: 50, window: { canary: { interactions: 0 } } });
    expect(await server.pass(rollout)).toMatchObject({ phase: "starting", weight: 50 });
    await applyUpTo(100, { phase: "promoted" });
  });

  it("the canary is still watched while the next step is being applied, and clients see its abort at once", async () => {
    const { server, target, rollout, applyUpTo } = await withSlowTarget();
    await applyUpTo(10, { phase: "testing" });
    await server.pass(rollout);
    target.upTo = -1;
    await server.interactions(repliesOf("v2", 10, () => ({ failed: true })));

    await server.until(rollout, { phase: "aborted", step: 1, reason: { code: "error-surge" } });
    expect(await server.split()).toMatchObject({ canary: null });
    const { split } = await server.get(server.base);
    expect(split.applied).toBeLessThan(split.desired);
  });

  it("a pause takes back a step that has not been applied", async () => {
    const { server, rollout, applyUpTo } = await withSlowTarget();
    await applyUpTo(10, { phase: "testing" });
    await server.pass(rollout);
    await server.act(rollout, "pause");
    await applyUpTo(100, { phase: "paused", step: 1, weight: 10 });
    expect(await server.act(rollout, "resume")).toMatchObject({ step: 2, weight: 50 });
  });

  it("a step that is never applied ends as not ready, with no ticket", async () => {
    const { server, rollout } = await withSlowTarget();
    server.clock.skip("10m");
    const { reason } = await server.until(rollout, {
      phase: "aborted",
      reason: { code: "not-ready" },
      ticket: null,
    });
    expect(reason.message).toBe(
      "v2 withdrawn before it had traffic. Its step was not ready within 10m. No pod is ready.",
    );
  });
});

it("a retry can take another policy", async () => {
  const server = await testServer();
  const aborted = await server.act(await server.start("v2"), "abort");
  expect(await server.post(`/v1/rollouts/${aborted.id}/retry`, { policy: "low-traffic" })).toMatchObject({
    weight: 20,
  });
});

it("the first baseline keeps its config when it comes back as a canary", async () => {
  const server = await testServer();
  await server.act(
    await server.start("v2", {
      baseline: { id: "v1", config: { prompt: "old" } },
      canary: { id: "v2", config: {} },
    }),
    "promote",
    "why",
  );
  expect((await server.start("v1")).canary).toEqual({ id: "v1", config: { prompt: "old" } });
});
