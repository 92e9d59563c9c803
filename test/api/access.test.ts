import { request } from "node:http";
import { describe, expect, it } from "vitest";
import { ACTIONS } from "../../src/core/decide/rollout/actions.ts";
import { apiAt } from "../support/api.ts";
import { testServer } from "../support/server.ts";

const tokens = [
  { name: "ci", role: "operator", token: "operator-secret" },
  { name: "wall", role: "viewer", token: "viewer-secret" },
  { name: "agent", role: "reporter", token: "reporter-secret" },
  { name: "billing-team", role: "operator", token: "billing-secret", agents: ["billing-*"] },
];

async function withRollout() {
  const server = await testServer({ tokens });
  const rollout = await server.start("v2");
  const statuses = (token, calls) =>
    Promise.all(calls.map(async (call) => (await apiAt(server.url, { token }).call(...call)).status));
  const [agent, path] = [server.base, `/v1/rollouts/${rollout.id}`];
  return {
    server,
    rollout,
    statuses,
    operate: [
      ...ACTIONS.map((action) => ["POST", `${path}/${action}`, { note: "x" }]),
      ["POST", `${agent}/rollouts`, { canary: { id: "v3" }, now: true }],
      ["POST", `${agent}/revert`],
    ],
    report: [
      ["POST", `${agent}/interactions`, []],
      ["POST", `${agent}/scores`, []],
    ],
    view: [agent, path, `${path}/decisions`, `${path}/cohort`, "/v1/rollouts?agent=support", "/metrics"].map(
      (url) => ["GET", url],
    ),
    assign: [`${agent}/split`, `${agent}/assignment?subject=a`].map((url) => ["GET", url]),
  };
}

describe("with tokens", () => {
  it.each([
    ["a viewer", "viewer-secret", { operate: 403, report: 403, view: 200, assign: 200 }],
    ["a reporter", "reporter-secret", { operate: 403, report: 200, view: 403, assign: 200 }],
    ["another agent's operator", "billing-secret", { operate: 403, report: 403, view: 403, assign: 403 }],
    ["an unknown token", "guess", { operate: 401, report: 401, view: 401, assign: 401 }],
    ["no token", undefined, { operate: 401, report: 401, view: 401, assign: 401 }],
  ])("%s is refused what is not theirs, and changes nothing", async (_, token, expected) => {
    const setup = await withRollout();
    for (const [kind, status] of Object.entries(expected)) {
      expect(await setup.statuses(token, setup[kind]), kind).toEqual(setup[kind].map(() => status));
    }
    expect(await setup.server.kinds(setup.rollout)).toEqual(["started", "applied"]);
  });

  it("a narrowed token lists only its own agents", async () => {
    const { server } = await withRollout();
    const billing = apiAt(server.url, { token: "billing-secret", agent: "billing-bot" });
    await billing.start("v2");
    expect((await billing.get("/v1/agents")).items.map(({ name }) => name)).toEqual(["billing-bot"]);
    expect((await billing.get("/v1/rollouts")).items.map(({ agent }) => agent)).toEqual(["billing-bot"]);
  });

  it("health checks and the API's description need no token", async () => {
    const { statuses } = await withRollout();
    const calls = ["/healthz", "/readyz", "/openapi.json", "/schemas/ticket.json"].map((url) => ["GET", url]);
    expect(await statuses(undefined, calls)).toEqual([200, 200, 200, 200]);
  });
});

describe("without tokens", () => {
  it("the server does not start on another address", async () => {
    await expect(testServer({ host: "0.0.0.0" })).rejects.toThrow(
      "Without tokens the server listens on loopback only",
    );
  });

  it("a foreign Host or Origin is refused", async () => {
    const { url } = await testServer();
    const statusWith = (headers) =>
      new Promise((resolve) =>
        request(`${url}/v1/agents`, { headers }, (answer) => resolve(answer.resume().statusCode)).end(),
      );
    expect(await statusWith({ origin: url })).toBe(200);
    expect(await statusWith({ host: "rebound.example" })).toBe(403);
    expect(await statusWith({ origin: "https://other.example" })).toBe(403);
    expect(await statusWith({ origin: "http://127.0.0.1:1" })).toBe(403);
  });
});

it.each([
  [["support-*", "!support-vip"], ["support-eu"]],
  [["!support-vip", "support-*"], ["support-eu"]],
  [["!support-vip", "!billing"], ["support-eu"]],
  [["!support-*"], ["billing"]],
])("a token for %j reaches only %j", async (agents, reached) => {
  const server = await testServer({
    tokens: [tokens[0], { name: "narrow", role: "operator", token: "narrow", agents }],
  });
  const promoted = [];
  for (const agent of ["billing", "support-eu", "support-vip"]) {
    const { id } = await apiAt(server.url, { agent, token: tokens[0].token }).start("v2");
    const { status } = await apiAt(server.url, { token: "narrow" }).call(
      "POST",
      `/v1/rollouts/${id}/promote`,
      { note: "x" },
    );
    if (status === 200) promoted.push(agent);
  }
  const listed = await apiAt(server.url, { token: "narrow" }).get("/v1/agents");
  expect([promoted, listed.items.map(({ name }) => name)]).toEqual([reached, reached]);
});
