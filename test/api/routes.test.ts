import { expect, it } from "vitest";
import { JSON_SCHEMAS } from "../../src/api/routes/service.ts";
import { VERSION } from "../../src/core/version.ts";
import { apiAt, repliesOf, scoresOf } from "../support/api.ts";
import { testServer } from "../support/server.ts";

const nested = (depth) => (depth === 0 ? 1 : [nested(depth - 1)]);
const first = { canary: { id: "v2" }, baseline: { id: "v1" } };

it.each([
  [
    { canary: { id: "v2" } },
    "baseline: support is a new agent, so name the variant that it runs now (--baseline).",
  ],
  [
    { baseline: { id: "v1", config: { model: "big" } }, canary: { id: "v2" } },
    "v1 has a config, so v2 needs one too (--variant-config). Without it, its users would get none.",
  ],
  [{ ...first, baseline: { id: "v2" } }, "canary: must differ from the baseline."],
  [{ baseline: { id: "v1" } }, "canary: is required"],
  [{ ...first, polcy: "try" }, 'unknown key "polcy". Did you mean "policy"?'],
  [{ ...first, policy: "../package" }, 'No policy is named "../package".'],
  [
    { ...first, policy: { gate: { maxdrop: 1 } } },
    'unknown key "maxdrop" in policy.gate. Did you mean "maxDrop"?',
  ],
  [{ ...first, source: { url: "javascript:alert(1)" } }, "source.url: must be an HTTP(S) URL"],
  [{ ...first, canary: { id: "v\u001b[2J" } }, "canary.id: must not hold control characters"],
  [{ ...first, canary: { id: "v2", config: nested(33) } }, "canary.config: must nest at most 32 deep"],
  [{ ...first, canary: { id: "v2", config: "x".repeat(300_000) } }, "canary.config: must be at most 256 KB"],
  ["{not json", "The body is not valid JSON"],
])(
  "a bad start is a problem document that names the cause, and starts nothing (%#)",
  async (body, detail) => {
    const server = await testServer();
    const answer = await server.call("POST", `${server.base}/rollouts`, body);
    expect(answer.headers.get("content-type")).toContain("application/problem+json");
    expect(answer.body).toMatchObject({
      status: 400,
      title: "Bad Request",
      detail: expect.stringContaining(detail),
    });
    expect((await server.get("/v1/agents")).items).toEqual([]);
  },
);

it("the same canary is the same rollout, even at once, and its id cannot name another config", async () => {
  const server = await testServer();
  const start = (config) =>
    server.call("POST", `${server.base}/rollouts`, { ...first, canary: { id: "v2", config } });
  const answers = await Promise.all([start({ a: 1, b: 2 }), start({ b: 2, a: 1 })]);
  expect(answers.map(({ status }) => status).sort()).toEqual([200, 201]);
  expect(answers[0].body.id).toBe(answers[1].body.id);
  expect((await start({ a: 3 })).body).toMatchObject({
    status: 409,
    detail: expect.stringContaining("another config"),
  });
});

it("lists come in pages that neither skip nor repeat", async () => {
  const server = await testServer();
  for (const agent of ["c", "a", "b"]) await apiAt(server.url, { agent }).start("v2");
  const rollout = await server.start("v2");
  await server.scores(scoresOf("v2", [3, 1.5, 4, 1.5], 7));
  await server.interactions([
    ...repliesOf("v2", 2, (index) => ({ failed: index === 0 })),
    ...repliesOf("v1", 3),
  ]);
  const walk = async (path, field) => {
    const values = [];
    for (let cursor = ""; cursor !== null; ) {
      const { items, next } = await server.get(`${path}limit=2${cursor && `&cursor=${cursor}`}`);
      values.push(...items.map((item) => item[field]));
      cursor = next;
    }
    return values;
  };

  expect(await walk("/v1/agents?", "name")).toEqual(["a", "b", "c", "support"]);
  expect(await walk("/v1/rollouts?", "agent")).toEqual(["support", "b", "a", "c"]);
  expect(await walk(`/v1/rollouts/${rollout.id}/cohort?`, "score")).toEqual([
    null,
    1.5,
    1.5,
    1.5,
    3,
    3,
    4,
    4,
    null,
  ]);
  expect(await walk(`/v1/rollouts/${rollout.id}/cohort?cluster=failed&`, "failed")).toEqual([true]);
  expect((await server.call("GET", "/v1/rollouts?cursor=nonsense")).status).toBe(400);
});

it("a waiting client hears of a new split at once, and of none when its wait is up", async () => {
  const server = await testServer();
  const rollout = await server.start("v2");
  const { revision } = await server.split();
  expect(await server.get(`${server.base}/split?revision=${revision}&wait=0.05`)).toMatchObject({
    revision,
    weight: 10,
  });

  const waiting = server.get(`${server.base}/split?revision=${revision}&wait=60`);
  await server.act(rollout, "abort");
  expect(await waiting).toMatchObject({ revision: revision + 1, canary: null });
});

it("a start tells how long the ladder takes at the agent's recent traffic", async () => {
  const server = await testServer();
  await server.interactions(repliesOf("v1", 1000));
  server.clock.skip("12h");
  const { forecast } = await server.start("v2", { policy: { step: { maxDuration: "30d" } } });
  expect(forecast.repliesPerDay).toBe(2000);
  expect(Math.round(forecast.seconds / 86_400)).toBe(10);
});

it("metrics show the live rollout, the records and the decisions", async () => {
  const server = await testServer();
  await server.pass(await server.start("v2"));
  const metrics = await server.get("/metrics");
  expect(metrics).toContain('scoregate_rollout_weight_percent{agent="support"} 5');
  expect(metrics).toContain('scoregate_records_total{kind="score",result="accepted"} 400');
  expect(metrics).toContain('scoregate_decisions_total{agent="support",kind="advanced",code="passed"} 1');
  expect(metrics).toContain("scoregate_leader 1");
});

it("the server states its version in every answer, and as a metric", async () => {
  const server = await testServer();
  for (const path of ["/healthz", "/v1/agents", "/v1/no-such-route"])
    expect((await fetch(server.url + path)).headers.get("scoregate-version"), path).toBe(VERSION);
  expect(await server.get("/metrics")).toContain(`scoregate_build_info{version="${VERSION}"} 1`);
});

it("the OpenAPI document describes the routes' bodies and answers", async () => {
  const { paths } = await (await testServer()).get("/openapi.json");
  const start = paths["/v1/agents/{agent}/rollouts"].post;
  expect(
    start.requestBody.content["application/json"].schema.properties.policy.anyOf[1].properties,
  ).toHaveProperty("gate");
  expect(start.responses["201"].content["application/json"].schema.properties).toHaveProperty("window");
  expect(start.responses.default.content).toHaveProperty(["application/problem+json"]);
  expect(JSON.stringify(paths["/v1/agents/{agent}/scores"])).toContain("interactionId");
});

it.each(Object.keys(JSON_SCHEMAS))("the published schema %s is the one that is served", async (name) => {
  const schema = await (await testServer()).get(`/schemas/${name}`);
  await expect(`${JSON.stringify(schema, null, 2)}\n`).toMatchFileSnapshot(
    `../../docs/${name.replace(".", ".schema.")}`,
  );
});
