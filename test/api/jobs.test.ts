import { expect, it } from "vitest";
import { apiAt } from "../support/api.ts";
import { testServer } from "../support/server.ts";
import { fakeSlack } from "../support/slack.ts";

const tokens = [
  { name: "all", role: "operator", token: "all" },
  { name: "narrow", role: "operator", token: "narrow", agents: ["sales"] },
];

it("an operator sends and dismisses only their own agents' deliveries, and a dismissed one can still be sent", async () => {
  const slack = await fakeSlack();
  slack.script.push({ status: 403 }, { status: 403 });
  const server = await testServer({ tokens, chat: [{ ...slack.config, events: ["started"] }] });
  const narrow = apiAt(server.url, { agent: "sales", token: "narrow" });
  await server.start("v2");
  await narrow.start("v2");
  await server.delivered();
  const [own, other] = (await server.get("/v1/jobs")).items;
  const states = async () => (await server.get("/v1/jobs")).items.map(({ state }) => state);

  expect((await narrow.call("POST", `/v1/jobs/${other.id}/dismiss`, {})).status).toBe(403);
  expect(await narrow.post("/v1/jobs/dismiss", {})).toEqual({ jobs: 1 });
  expect(await narrow.post("/v1/jobs/retry", {})).toEqual({ jobs: 0 });
  expect(await states()).toEqual(["dismissed", "failed"]);
  expect((await narrow.get("/v1/audit?action=dismiss-job")).items).toMatchObject([{ agent: "sales" }]);

  await narrow.post(`/v1/jobs/${own.id}/retry`, {});
  await server.delivered();
  expect(await states()).toEqual(["done", "failed"]);
  for (const action of ["retry", "dismiss"])
    expect((await narrow.call("POST", `/v1/jobs/${own.id}/${action}`, {})).body.detail).toContain(
      "already done",
    );
});

it("sending a delivery now also sends those that it waits behind, in order", async () => {
  const slack = await fakeSlack();
  const server = await testServer({ chat: [{ ...slack.config, events: ["started", "rolled-back"] }] });
  slack.script.push(...Array(8).fill({ status: 503 }));
  await server.act(await server.start("v2"), "abort");
  const tried = async () => {
    const [, first] = (await server.get("/v1/jobs")).items;
    if (first.state === "pending" && first.attempts < 8) server.clock.skip("1m");
    return first.state === "pending" && first.attempts;
  };
  await expect.poll(tried).toBe(8);
  const [second] = (await server.get("/v1/jobs")).items;
  await server.post(`/v1/jobs/${second.id}/retry`, {});
  await expect
    .poll(() => slack.texts().map((text) => /started|rolled back/.exec(text)[0]))
    .toEqual(["started", "rolled back"]);
});
