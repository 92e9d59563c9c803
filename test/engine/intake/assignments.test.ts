import { expect, it } from "vitest";
import { tablesHolding } from "../../support/database.ts";
import { testServer } from "../../support/server.ts";
import { totalsOf } from "../../support/totals.ts";

async function underTest() {
  const server = await testServer();
  const rollout = await server.start("v2");
  const send = (sender, baseline, canary, split) =>
    server.post(`${server.base}/assignments`, {
      sender,
      salt: rollout.id,
      weight: 10,
      assigned: { baseline, canary },
      ...split,
    });
  const assigned = async () => {
    const { arms } = await totalsOf(server, rollout);
    return [arms.baseline.assigned, arms.canary.assigned];
  };
  return { server, rollout, send, assigned };
}

it("each sender's increase is added once, though its counts repeat, race or come out of order", async () => {
  const { send, assigned } = await underTest();
  expect(await send("one", 90, 10)).toMatchObject({ accepted: 1 });
  expect(await send("one", 90, 10)).toMatchObject({ accepted: 0, duplicates: 1 });
  await Promise.all([send("one", 180, 20), send("one", 120, 15), send("two", 9, 1), send("two", 9, 1)]);
  expect(await send("one", 100, 12)).toMatchObject({ duplicates: 1 });
  expect(await assigned()).toEqual([189, 21]);
});

it("counts under another split than the open step's are left out", async () => {
  const { server, rollout, send, assigned } = await underTest();
  await send("one", 90, 10);
  const { weight } = await server.pass(rollout);
  for (const split of [{ weight: 10 }, { weight, salt: "another" }])
    expect(await send("one", 95, 11, split)).toMatchObject({ uncounted: [{ reason: "earlier-step" }] });
  await send("one", 19, 1, { weight });
  expect(await assigned()).toEqual([19, 1]);

  await server.act(rollout, "abort");
  expect(await send("one", 38, 2, { weight })).toMatchObject({ uncounted: [{ reason: "no-window" }] });
});

it.each([-1, 0.5, 1e13, "7", null])("a count of %j is refused", async (canary) => {
  const { server, rollout } = await underTest();
  const counts = { sender: "one", salt: rollout.id, weight: 10, assigned: { baseline: 1, canary } };
  expect((await server.call("POST", `${server.base}/assignments`, counts)).status).toBe(400);
});

it("senders are forgotten with their agent", async () => {
  const { server, rollout, send } = await underTest();
  await send("a-sender", 9, 1);
  expect(await tablesHolding(server.database, /a-sender/)).toEqual(["stored_values"]);
  await server.act(rollout, "abort");
  await server.post(`${server.base}/remove`, {});
  expect(await tablesHolding(server.database, /a-sender/)).toEqual([]);
});
