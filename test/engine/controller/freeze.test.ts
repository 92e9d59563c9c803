import { expect, it } from "vitest";
import { apiAt, QUICK, scoresOf } from "../../support/api.ts";
import { testServer } from "../../support/server.ts";

const FROZEN = { phase: "paused", reason: { code: "frozen" }, waitingFor: { what: "unfreeze" } };
const why = { note: "Black Friday" };

it("a frozen rollout does not climb, by the gate or by hand, and goes on once the freeze is lifted", async () => {
  const server = await testServer();
  const rollout = await server.start("v2");
  await server.post(`${server.base}/freeze`, why);
  await server.sendGood(rollout);
  expect(await server.settled(rollout)).toMatchObject({ ...FROZEN, step: 1, weight: 10 });
  for (const action of ["resume", "approve", "promote"]) {
    const { status, body } = await server.call("POST", `/v1/rollouts/${rollout.id}/${action}`, why);
    expect([status, body.detail]).toEqual([409, expect.stringContaining('frozen by local ("Black Friday")')]);
  }

  await server.post(`${server.base}/unfreeze`, {});
  await server.until(rollout, { phase: "testing", step: 2 });
});

it("under a freeze of all agents a rollback still happens, and neither the queued variant nor a new one starts", async () => {
  const server = await testServer();
  const live = await server.start("v2");
  const queued = await server.start("v3");
  await server.post("/v1/freeze", why);
  await server.until(live, FROZEN);
  expect(await server.fail(live)).toMatchObject({ reason: { code: "score-drop" } });

  const newcomer = apiAt(server.url, { agent: "newcomer" });
  const first = await newcomer.start("v2", { now: true });
  const waiting = { phase: "queued", waitingFor: { what: "unfreeze" } };
  expect([await server.rollout(queued), first]).toMatchObject([waiting, waiting]);
  expect([(await server.split()).canary, (await newcomer.split()).canary]).toEqual([null, null]);

  await server.post("/v1/unfreeze", {});
  for (const rollout of [queued, first]) await server.until(rollout, { phase: "testing", weight: 10 });
});

it("a revert still happens under a freeze", async () => {
  const server = await testServer();
  await server.act(await server.start("v2"), "promote", "now");
  await server.post("/v1/freeze", why);
  await server.post(`${server.base}/revert`, {});
  expect((await server.split()).baseline.id).toBe("v1");
});

it("no deadline runs during a freeze, which outlasts a restart and ends by itself", async () => {
  const first = await testServer();
  const rollout = await first.start("v2", { policy: { step: { maxDuration: "1d" } } });
  await first.post(`${first.base}/freeze`, { ...why, until: "5d" });
  const server = await first.restart();
  server.clock.skip("4d");
  expect(await server.settled(rollout)).toMatchObject(FROZEN);

  server.clock.skip("1d");
  const { waitingFor } = await server.until(rollout, { phase: "testing" });
  expect(Date.parse(waitingFor.deadline) - server.clock.now()).toBeGreaterThan(23 * 3_600_000);
  expect((await server.get(server.base)).freeze).toBeNull();
});

it("a person's pause and a wait for approval outlast a freeze", async () => {
  const server = await testServer();
  const paused = await server.act(await server.start("v2"), "pause");
  const other = apiAt(server.url, { agent: "other" });
  const awaiting = await other.start("v2", { policy: { ...QUICK, approveBefore: [5] } });
  await other.pass(awaiting);
  await server.post("/v1/freeze", why);
  await server.post("/v1/unfreeze", {});
  expect([await server.settled(paused), await other.settled(awaiting)]).toMatchObject([
    { waitingFor: { what: "resume" } },
    { waitingFor: { what: "approval" } },
  ]);
});

it("lifting the freeze of all agents leaves an agent's own", async () => {
  const server = await testServer();
  const rollout = await server.start("v2");
  await server.post(`${server.base}/freeze`, why);
  await server.post("/v1/freeze", why);
  await server.post("/v1/unfreeze", {});
  expect(await server.settled(rollout)).toMatchObject(FROZEN);
});

it.each([
  [{}, "note"],
  [{ note: "" }, "must say why"],
  [{ ...why, until: "2020-01-01T00:00:00Z" }, "has passed"],
  [{ ...why, until: "04/01/2027" }, "must be a time with its zone"],
])("a freeze with %j is refused", async (body, message) => {
  const server = await testServer();
  const answer = await server.call("POST", "/v1/freeze", body);
  expect([answer.status, answer.body.detail]).toEqual([400, expect.stringContaining(message)]);
  expect(await server.get("/v1/freeze")).toEqual({ freeze: null });
});

it("a full window whose drop is over the limit, but not clearly, is rolled back under a freeze", async () => {
  const server = await testServer();
  const rollout = await server.start("v2", { policy: { ...QUICK, gate: { maxInteractions: 200 } } });
  await server.post("/v1/freeze", why);
  await server.until(rollout, FROZEN);
  await server.scores([...scoresOf("v1", [2, 4]), ...scoresOf("v2", [1.8, 3.8])]);
  await server.until(rollout, { phase: "aborted", reason: { code: "score-drop" } });
});

it.each(["/v1/freeze", "/v1/agents/support/freeze"])(
  "a second freeze at %s can make the first last longer, and is refused if it would cut it short",
  async (path) => {
    const server = await testServer();
    const rollout = await server.start("v2");
    const statuses = [];
    for (const until of ["2h", "1h", "3h", undefined, "4h"])
      statuses.push((await server.call("POST", path, { ...why, until })).status);
    expect(statuses).toEqual([200, 409, 200, 200, 409]);
    server.clock.skip("5h");
    await server.sendGood(rollout);
    expect(await server.settled(rollout)).toMatchObject({ ...FROZEN, step: 1 });
  },
);
