import { expect, it } from "vitest";
import { toIso } from "../../src/core/time/duration.ts";
import { QUICK, repliesOf, scoresOf } from "../support/api.ts";
import { testServer } from "../support/server.ts";
import { fakeSlack } from "../support/slack.ts";

async function promoted(watch) {
  const slack = await fakeSlack();
  const server = await testServer({ chat: [slack.config] });
  const rollout = await server.start("v2", { policy: { ...QUICK, steps: [50], watch } });
  await server.pass(rollout);
  await server.until(rollout, { phase: "promoted", watchedUntil: expect.any(String) });
  return { server, slack, rollout };
}

async function failAQuarter(server) {
  server.clock.skip("1s");
  await server.interactions(repliesOf("v2", 400, (index) => ({ failed: index % 4 === 0 })));
  server.clock.skip("1m");
}

it("a promoted variant that starts to fail is alerted on within a minute, once, even across a restart", async () => {
  const { server: first, slack, rollout } = await promoted();
  const server = await first.restart();
  await failAQuarter(server);
  await server.until(rollout, { phase: "promoted", reason: { code: "watch" }, watchedUntil: null });
  await failAQuarter(server);
  await server.delivered();
  expect(slack.texts().filter((text) => text.includes("much worse since its promotion"))).toHaveLength(1);
  expect((await server.split()).baseline.id).toBe("v2");
});

it("with the action revert, it also goes back", async () => {
  const { server, rollout } = await promoted({ action: "revert" });
  await failAQuarter(server);
  await server.until(rollout, { phase: "aborted", reason: { code: "watch" } });
  expect((await server.split()).baseline.id).toBe("v1");
});

it("the watch goes on while the next rollout runs, and ends with its promotion or after a day", async () => {
  const followed = await promoted();
  expect(await followed.server.start("v3")).toMatchObject({ phase: "testing" });
  followed.server.clock.skip("1s");
  // The canary's replies are the newest, and must not crowd the baseline's out.
  const failing = repliesOf("v2", 200, (index) => ({
    failed: index % 4 === 0,
    at: toIso(followed.server.clock.now() - 500),
  }));
  await followed.server.interactions([...failing, ...repliesOf("v3", 800)]);
  followed.server.clock.skip("1m");
  await followed.server.until(followed.rollout, { reason: { code: "watch" } });

  const replaced = await promoted();
  await replaced.server.pass(await replaced.server.start("v3", { policy: { ...QUICK, steps: [50] } }));
  expect(await replaced.server.rollout(replaced.rollout)).toMatchObject({ watchedUntil: null });

  const { server, rollout } = await promoted();
  server.clock.skip("24h");
  expect(await server.rollout(rollout)).toMatchObject({ watchedUntil: null });
});

it("under a renamed judge it says once that it has nothing to compare, and still sees failures", async () => {
  const { server, slack, rollout } = await promoted();
  for (const _ of [1, 2]) {
    server.clock.skip("1s");
    await server.scores(scoresOf("v2", [1], 100, { judge: "renamed" }));
    server.clock.skip("1m");
    await server.until(rollout, { watchNote: expect.stringContaining("100 of its 100 newest scores") });
  }
  await failAQuarter(server);
  await server.until(rollout, { reason: { code: "watch" } });
  await server.delivered();
  expect(slack.texts().filter((text) => text.includes("is not being watched"))).toHaveLength(1);
});

it("a guardrail that would have paused only alerts, and one that would have aborted goes back", async () => {
  const server = await testServer();
  const rollout = await server.start("v2", {
    policy: { ...QUICK, steps: [50], watch: { action: "revert" } },
  });
  const serve = async (variants, latency, issues) => {
    server.clock.skip("1s");
    const replies = variants.flatMap((id) => repliesOf(id, 400, (index) => ({ latencyMs: latency + index })));
    await server.interactions(replies);
    await server.scores(
      replies.map(({ id }, index) => ({ interactionId: id, score: 3 + (index % 2), issues })),
    );
    server.clock.skip("1m");
  };
  await serve(["v1", "v2"], 500, []);
  await server.until(rollout, { phase: "promoted" });

  await serve(["v2"], 5000, []);
  const { reason } = await server.until(rollout, {
    reason: { code: "watch" },
    watchedUntil: expect.any(String),
  });
  expect(reason.message).toContain("latencyMs 5,200 against 700");
  await serve(["v2"], 500, ["unsafe"]);
  await server.until(rollout, {
    phase: "aborted",
    reason: { message: expect.stringContaining("issue unsafe") },
  });
});
