import { expect, it } from "vitest";
import { runChecks } from "../../../src/server/check.ts";
import { configSchema } from "../../../src/server/config.ts";
import { apiAt, scoresOf } from "../../support/api.ts";
import { fakePagerDuty } from "../../support/pagerduty.ts";
import { testServer } from "../../support/server.ts";
import { awaitingApproval, regressed } from "../../support/trouble.ts";

/** Lets time pass until these incidents are open, and no others. */
const expectOpen = (server, pagerDuty, open) =>
  expect
    .poll(() => {
      server.clock.skip("5s");
      return pagerDuty.open().sort();
    })
    .toEqual(open);

it("only what needs a person pages, once across a restart, and each resolves when that is over", async () => {
  const pagerDuty = await fakePagerDuty();
  const first = await testServer({ chat: [pagerDuty.config] });
  const agent = (name, { url } = first) => apiAt(url, { agent: name });
  await agent("rolled-back").fail(await agent("rolled-back").start("v2"));
  await first.act(await agent("paused").start("v2"), "pause");
  const approval = await awaitingApproval(agent("drafts"));
  const fallen = await regressed(agent("sales"), first.clock);
  await expectOpen(first, pagerDuty, ["drafts awaiting-approval warning", "sales regressed critical"]);
  expect(pagerDuty.alerts.find(({ source }) => source === "sales")).toMatchObject({
    links: [{ href: fallen.url }],
    custom_details: { next: "To go back: scoregate revert sales v2" },
  });

  const server = await first.restart();
  await server.act(approval, "abort");
  await expectOpen(server, pagerDuty, ["sales regressed critical"]);
  await server.post("/v1/agents/sales/revert", {});
  await expectOpen(server, pagerDuty, []);
  expect(pagerDuty.alerts).toHaveLength(2);
});

it("a stall pages again when it comes back, although it is announced only once", async () => {
  const pagerDuty = await fakePagerDuty();
  const server = await testServer({ chat: [pagerDuty.config] });
  const rollout = await server.start("v2");
  for (const _ of ["first", "second"]) {
    server.clock.skip("1h");
    await expectOpen(server, pagerDuty, ["support stalled warning"]);
    expect((await server.get("/v1/attention")).rollouts.items).toMatchObject([{ cause: "stalled" }]);
    await server.scores([...scoresOf("v1", [3], 5), ...scoresOf("v2", [3], 5)]);
    await expectOpen(server, pagerDuty, []);
  }
  expect((await server.kinds(rollout)).filter((kind) => kind === "stalled")).toHaveLength(1);
});

it("a rollback pages only if its route is still unwritten a minute later", async () => {
  const pagerDuty = await fakePagerDuty();
  let report = { kind: "applied" };
  const target = { report: ({ name }) => (name === "support" ? report : { kind: "applied" }) };
  const server = await testServer({ chat: [pagerDuty.config] }, { target });
  const rollout = await server.start("v2");
  report = { kind: "pending", note: "403 Forbidden." };
  await server.fail(rollout);
  // The approval's incident shows that the pager has looked since the rollback.
  await awaitingApproval(apiAt(server.url, { agent: "drafts" }));
  server.clock.skip("10s");
  await expect.poll(pagerDuty.open).toEqual(["drafts awaiting-approval warning"]);
  await expectOpen(server, pagerDuty, ["drafts awaiting-approval warning", "support not-withdrawn critical"]);
});

it("what began and ended while PagerDuty was down wakes nobody", async () => {
  const pagerDuty = await fakePagerDuty();
  pagerDuty.isDown = true;
  const server = await testServer({ chat: [pagerDuty.config] });
  const rollout = await awaitingApproval(server);
  const jobs = async () => {
    server.clock.skip("5s");
    return (await server.get("/v1/jobs")).items.length;
  };
  await expect.poll(jobs).toBe(1);
  await server.act(rollout, "abort");
  await expect.poll(jobs).toBe(2);
  pagerDuty.isDown = false;
  await server.post("/v1/jobs/retry", {});
  await server.delivered();
  expect([pagerDuty.events, pagerDuty.alerts]).toEqual([2, []]);
});

it("a destination gets only its agents and events, and a corrected key gets what is open", async () => {
  const pagerDuty = await fakePagerDuty();
  const config = { ...pagerDuty.config, agents: ["s*"], events: ["regressed"] };
  const server = await testServer({ chat: [config] });
  await awaitingApproval(server);
  await regressed(apiAt(server.url, { agent: "drafts" }), server.clock);
  await regressed(apiAt(server.url, { agent: "sales" }), server.clock);
  await expectOpen(server, pagerDuty, ["sales regressed critical"]);
  await server.reload({ chat: [{ ...config, routingKey: "b".repeat(32) }] });
  await expect.poll(() => pagerDuty.alerts.map(({ routingKey }) => routingKey[0])).toEqual(["a", "b"]);
});

it("scoregate check reaches it, and pages nobody", async () => {
  const pagerDuty = await fakePagerDuty();
  const checks = await runChecks(configSchema.parse({ chat: [pagerDuty.config] }));
  expect([checks.at(-1).ok, pagerDuty.events, pagerDuty.alerts]).toEqual([true, 1, []]);
});
