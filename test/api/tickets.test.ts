import { readFileSync } from "node:fs";
import { expect, it, onTestFinished } from "vitest";
import { transcript } from "../../src/core/measure/transcript/transcript.ts";
import { upToLastRequest } from "../../src/core/prove/cases/kept-case.ts";
import { apiAt, QUICK, repliesOf } from "../support/api.ts";
import { cli } from "../support/cli.ts";
import { fakeLinear } from "../support/linear.ts";
import { fakeModel, transcriptOf } from "../support/models.ts";
import { testServer } from "../support/server.ts";
import { NUMBER_JUDGE, replayOf, serviceRepository, serviceWith } from "../testbox/service.ts";
import { erring, triageWorld } from "../triage/world.ts";

const tokens = [
  { name: "on-call", role: "operator", token: "operator-secret" },
  { name: "ci", role: "tester", token: "tester-secret" },
  { name: "wall", role: "viewer", token: "viewer-secret" },
  { name: "billing", role: "operator", token: "billing-secret", agents: ["billing"] },
];
const CASES = "/v1/agents/support/cases";

/** A rollback, ENG-1, whose canary gave three poor replies and one excellent one that have transcripts. */
async function rolledBack(settings) {
  const [linear, model] = [await fakeLinear(), await fakeModel("openai")];
  const server = await testServer({
    tokens,
    linear: linear.config,
    judge: { panel: [model.config] },
    ...settings,
  });
  const rollout = await server.start("v2", { policy: { ...QUICK, guardrails: false } });
  const talk = (index) => [
    { role: "user", content: `my private words ${index}` },
    transcriptOf(index < 3 ? "poor" : "excellent")[1],
  ];
  await server.interactions(
    repliesOf("v2", 4, (index) => ({
      id: `a-${index}`,
      subject: `person-${index}`,
      transcript: talk(index),
    })),
  );
  await server.delivered();
  // Under the name of the panel's judge, since arms are compared judge by judge.
  const scores = (variant, values) =>
    repliesOf(variant, 200).map(({ id, ...rest }, index) => ({
      ...rest,
      interactionId: id,
      judge: "openai",
      score: values[index % 2],
    }));
  await server.scores([...scores("v1", [3, 4]), ...scores("v2", [2, 3])]);
  await server.until(rollout, { phase: "aborted" });
  await server.delivered();
  const caseIds = async () => (await server.get(CASES)).items.map(({ id }) => id);
  return { server, rollout, caseIds };
}

it("a case is what was said up to the last request, without the old variant's prompt and tools", () => {
  const call = { id: "1", type: "function", function: { name: "search", arguments: "{}" } };
  const messages = [
    { role: "system", content: "You are v2." },
    { role: "user", content: "First" },
    { role: "assistant", content: "Looking.", tool_calls: [call] },
    { role: "tool", tool_call_id: "1", content: "found" },
    { role: "user", content: "Second" },
    { role: "assistant", content: "A poor reply" },
  ];
  expect(upToLastRequest(transcript.parse(messages))).toEqual([
    { role: "user", content: "First" },
    { role: "assistant", content: "Looking." },
    { role: "user", content: "Second" },
  ]);
});

it("an operator keeps a ticket's misses, and a replay of them shows ids and scores only", async () => {
  const { server, caseIds } = await rolledBack();
  expect(await caseIds()).toEqual([]);
  const keep = () =>
    cli(["cases", "keep", "eng-1"], {
      env: { SCOREGATE_URL: server.url, SCOREGATE_TOKEN: "operator-secret" },
    });
  expect((await keep()).stdout).toContain("Kept 3 cases, 3 of them new");
  expect((await keep()).stdout).toContain("Kept 3 cases, 0 of them new");

  const source = serviceWith("console.log(body); return { content: '2', echo: body };");
  const checks = [
    replayOf({ cases: { agent: "support" } }),
    { log: { service: "app" }, expect: { text: "private" }, timeout: "100ms" },
  ];
  const repository = serviceRepository(source, checks, {}, { "judge.mjs": NUMBER_JUDGE });
  const proof = await repository.json(["prove", "--against", "main"], {
    SCOREGATE_URL: server.url,
    SCOREGATE_TOKEN: "tester-secret",
  });
  expect(proof.checks[0].replay.cases).toMatchObject(
    [0, 1, 2].map((index) => ({ id: `a-${index}`, after: { score: 2 } })),
  );
  expect(JSON.stringify(proof) + readFileSync(proof.report, "utf8")).not.toContain("private words");
  onTestFinished(() => repository.run(["testbox", "down"]));
  await repository.run(["testbox", "up"]);
  expect((await repository.json(["testbox", "check", "1"])).checks[0].seen).toContain(
    "Only `prove` replays kept cases",
  );
  const { items } = await server.get("/v1/audit");
  expect(items.map(({ actor, action }) => `${actor} ${action}`)).toEqual(
    expect.arrayContaining(["on-call keep-cases", "ci read-cases"]),
  );
}, 60_000);

it("only an operator keeps cases, and a tester can do nothing but read them", async () => {
  const { server } = await rolledBack();
  const calls = [
    ["POST", "/v1/tickets/ENG-1/cases"],
    ["GET", CASES],
    ["GET", "/v1/tickets/ENG-1"],
    ["GET", "/v1/agents/support/split"],
  ];
  const statuses = (token) =>
    Promise.all(calls.map(async (call) => (await apiAt(server.url, { token }).call(...call)).status));
  expect(await statuses("tester-secret")).toEqual([403, 200, 403, 403]);
  expect(await statuses("viewer-secret")).toEqual([403, 403, 200, 200]);
  expect(await statuses("billing-secret")).toEqual([403, 403, 403, 403]);
  expect((await apiAt(server.url, { token: "billing-secret" }).get("/v1/tickets")).items).toEqual([]);
});

it("the config can keep them, erasing finds one that outlasted its interaction, and the rest expire", async () => {
  const { server, caseIds } = await rolledBack({ cases: { fromEveryTicket: true, keep: "200d" } });
  expect(await caseIds()).toEqual(["a-0", "a-1", "a-2"]);
  await server.post("/v1/erasures", { subject: "person-0" });
  expect(await caseIds()).toEqual(["a-1", "a-2"]);

  server.clock.skip("100d");
  await expect
    .poll(async () => (await server.call("GET", "/v1/agents/support/interactions/a-1")).status)
    .toBe(404);
  expect((await server.post("/v1/erasures", { subject: "person-1" })).agents).toMatchObject([
    { transcripts: 1 },
  ]);
  expect(await caseIds()).toEqual(["a-2"]);
  server.clock.skip("101d");
  expect(await caseIds()).toEqual([]);
});

it("tickets list rollbacks first, page by page, and are found by any of their names", async () => {
  const world = await triageWorld();
  const { server } = world;
  await world.day(() => world.serve(300, erring(0.3)));
  const older = await server.fail(await server.start("v2"));
  const newer = await server.fail(await server.start("v3"));
  await server.delivered();

  const first = await server.get("/v1/tickets?limit=2&state=open");
  const [finding] = (await server.get(`/v1/tickets?cursor=${first.next}`)).items;
  expect(first.items.map(({ rolloutId }) => rolloutId)).toEqual([newer.id, older.id]);
  for (const name of [finding.id, finding.identifier, finding.findingId])
    expect(await server.get(`/v1/tickets/${name}`)).toMatchObject({
      ...finding,
      body: expect.stringContaining("ToolError"),
    });
  expect((await server.get(`/v1/tickets/${older.id}`)).rolloutId).toBe(older.id);
  expect((await server.call("GET", "/v1/tickets/ENG-99")).status).toBe(404);
});
