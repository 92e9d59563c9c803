import { expect, it } from "vitest";
import { assign } from "../../src/core/decide/split/split.ts";
import { QUICK, repliesOf, scoresOf } from "../support/api.ts";
import { testServer } from "../support/server.ts";

it("only the newest variant waits, and is tested from step one against the baseline of its day", async () => {
  const server = await testServer();
  const v2 = await server.start("v2");
  expect(await server.pass(v2, 2)).toMatchObject({ weight: 20 });

  const v3 = await server.start("v3");
  const v4 = await server.start("v4");
  expect(await server.rollout(v3)).toMatchObject({ phase: "superseded", weight: 0 });
  expect(v4).toMatchObject({ phase: "queued", waitingFor: { what: "turn" } });
  expect(await server.rollout(v2)).toMatchObject({ phase: "testing", weight: 20 });

  expect(await server.pass(v2, 3)).toMatchObject({ phase: "promoted", weight: 100 });
  expect(await server.rollout(v4)).toMatchObject({
    phase: "testing",
    step: 1,
    weight: 10,
    baseline: { id: "v2" },
    window: { baseline: { interactions: 0 }, canary: { interactions: 0 } },
  });
});

it.each([
  ["now", { now: true }],
  ["the policy", { policy: { ...QUICK, onNewVariant: "supersede" } }],
])("a variant that supersedes by %s is not judged on its predecessor's late scores", async (_, request) => {
  const server = await testServer();
  const v2 = await server.start("v2");
  await server.pass(v2, 2);
  const served = [...repliesOf("v2", 300), ...repliesOf("v1", 300)];
  await server.interactions(served);

  const v3 = await server.start("v3", request);
  const receipt = await server.scores(served.map(({ id }) => ({ interactionId: id, score: 1 })));

  expect(receipt.uncounted).toMatchObject([
    { reason: "unknown-variant", records: 300 },
    { reason: "earlier-step", records: 300 },
  ]);
  expect(await server.rollout(v2)).toMatchObject({ phase: "superseded", weight: 0, ticket: null });
  expect(await server.rollout(v3)).toMatchObject({
    step: 1,
    weight: 10,
    window: { baseline: { interactions: 0 }, canary: { interactions: 0 } },
  });
});

it("long conversations stay on one arm, a higher weight keeps the cohort, and the next rollout draws anew", async () => {
  const server = await testServer();
  const subjects = Array.from({ length: 20_000 }, (_, index) => `thread-${index}`);
  const cohort = async () => {
    const split = await server.split();
    return subjects.filter((subject) => assign(split, subject).arm === "canary");
  };
  const v2 = await server.start("v2");
  const at10 = await cohort();
  expect(Math.abs(at10.length - 2000)).toBeLessThan(250);
  for (let turn = 0; turn < 50; turn++) {
    await server.interactions([{ id: `turn-${turn}`, variant: "v2", subject: at10[0] }]);
    expect(await server.get(`${server.base}/assignment?subject=${at10[0]}`)).toMatchObject({
      variant: "v2",
      arm: "canary",
    });
  }

  await server.pass(v2, 2);
  const at20 = new Set(await cohort());
  expect(Math.abs(at20.size - 4000)).toBeLessThan(350);
  expect(at10.filter((subject) => !at20.has(subject))).toEqual([]);

  await server.act(v2, "abort");
  expect(await cohort()).toEqual([]);

  await server.start("v3");
  const again = (await cohort()).filter((subject) => at20.has(subject));
  expect(Math.abs(again.length - 400)).toBeLessThan(130);
});

it("an abort with nothing in progress changes nothing, and says so", async () => {
  const server = await testServer();
  const v2 = await server.start("v2");
  await server.act(v2, "promote", "shipping");
  const before = [await server.split(), await server.decisions(v2)];

  const { status, body } = await server.call("POST", `/v1/rollouts/${v2.id}/abort`);

  expect([status, body.detail]).toEqual([
    409,
    "Nothing to abort: v2 is already promoted, and is not in progress. Nothing changed.",
  ]);
  expect([await server.split(), await server.decisions(v2)]).toEqual(before);
});

it("starting an aborted variant again does not retry it, and a retry has a fresh window", async () => {
  const server = await testServer();
  const first = await server.fail(await server.start("v2"));

  expect(await server.start("v2")).toMatchObject({ id: first.id, phase: "aborted" });
  expect(await server.split()).toMatchObject({ canary: null });

  const second = await server.act(first, "retry");
  expect(second).toMatchObject({
    phase: "testing",
    step: 1,
    ticket: null,
    window: { canary: { interactions: 0 } },
  });
  expect(second.id).not.toBe(first.id);
  expect((await server.call("POST", `/v1/rollouts/${first.id}/retry`)).status).toBe(409);
});

it("going back to the baseline mid-rollout takes traffic back at once, with no ticket", async () => {
  const server = await testServer();
  const v2 = await server.start("v2");
  const v3 = await server.start("v3");

  expect(await server.start("v1", { goBack: true })).toMatchObject({
    id: v2.id,
    phase: "aborted",
    reason: { code: "manual" },
    ticket: null,
  });
  expect(await server.split()).toMatchObject({ baseline: { id: "v1" }, canary: null, weight: 0 });
  expect(await server.rollout(v3)).toMatchObject({ phase: "superseded" });
});

it("revert returns to the previous baseline, and a second revert cannot bring the fault back", async () => {
  const server = await testServer();
  const v2 = await server.start("v2", {
    baseline: { id: "v1", config: { prompt: "old" } },
    canary: { id: "v2", config: {} },
  });
  await server.pass(v2, 5);
  const v3 = await server.start("v3", { canary: { id: "v3", config: {} } });

  await server.post(`${server.base}/revert`, { note: "slow leak" });

  expect(await server.split()).toMatchObject({
    baseline: { id: "v1", config: { prompt: "old" } },
    canary: null,
  });
  expect(await server.rollout(v3)).toMatchObject({ phase: "aborted" });
  expect((await server.decisions(v2)).at(-1)).toMatchObject({
    kind: "reverted",
    actor: "local",
    note: "slow leak",
  });
  expect(await server.start("v2")).toMatchObject({ id: v2.id, phase: "aborted" });
  expect((await server.call("POST", `${server.base}/revert`)).status).toBe(409);
});

it("with a broken baseline the status says why nothing moves, and a recorded promote ships the fix", async () => {
  const server = await testServer({ tokens: [{ name: "on-call", role: "operator", token: "secret" }] });
  const fix = await server.start("v2");
  await server.interactions(repliesOf("v1", 900, () => ({ failed: true })));
  await server.scores(scoresOf("v2", [4]));

  expect((await server.settled(fix)).reason.message).toContain(
    "the baseline 0 from 0. 100% of the baseline's replies failed.",
  );
  expect((await server.call("POST", `/v1/rollouts/${fix.id}/promote`)).body.detail).toContain("needs a note");

  expect(await server.act(fix, "promote", "v1 is down")).toMatchObject({ phase: "promoted", weight: 100 });
  expect((await server.decisions(fix)).at(-2)).toMatchObject({
    kind: "gate-skipped",
    actor: "on-call",
    note: "v1 is down",
  });
  expect(await server.split()).toMatchObject({ baseline: { id: "v2" }, canary: null });
});
