import { expect, it } from "vitest";
import { QUICK, scoresOf } from "../support/api.ts";
import { testServer } from "../support/server.ts";

/** Rolls out one variant after another, each with a known drop against its baseline. */
async function releases() {
  const server = await testServer();
  let count = 1;
  const release = async (drop) => {
    const rollout = await server.start(`v${++count}`, { policy: { ...QUICK, steps: [50] } });
    await server.scores([
      ...scoresOf(rollout.baseline.id, [3.4, 3.6]),
      ...scoresOf(rollout.canary.id, [3.4 - drop, 3.6 - drop]),
    ]);
    return server.settled(rollout);
  };
  const phases = async (...drops) => {
    const seen = [];
    for (const drop of drops) seen.push((await release(drop)).phase);
    return seen;
  };
  return { server, release, phases };
}

it("small drops that add up wait for a person, whose approval starts the count again", async () => {
  const { server, release, phases } = await releases();
  expect(await phases(0.11, 0.11)).toEqual(["promoted", "promoted"]);
  const third = await release(0.11);
  expect(third).toMatchObject({ phase: "paused", awaitsDrift: true });
  expect(third.reason.message).toContain(
    "with its 0.11, 3 promotions in 90 days would have lost about 0.35 (limit 0.30)",
  );

  await server.act(third, "approve");
  await server.until(third, { phase: "promoted" });
  expect(await phases(0.11, 0.11, 0.11)).toEqual(["promoted", "promoted", "paused"]);
});

it("gains, a revert and 90 days each take from the sum", async () => {
  const { server, phases } = await releases();
  expect(await phases(0.11, -0.11, 0.11, 0.11)).not.toContain("paused");
  await server.post(`${server.base}/revert`, {});
  expect(await phases(0.11)).toEqual(["promoted"]);
  server.clock.skip("91d");
  expect(await phases(0.11, 0.11)).not.toContain("paused");
});
