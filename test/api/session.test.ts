import { parse } from "csv-parse/sync";
import { expect, it } from "vitest";
import { repliesOf, scoresOf } from "../support/api.ts";
import { tablesHolding } from "../support/database.ts";
import { testServer } from "../support/server.ts";

const tokens = [
  { name: "on-call", role: "operator", token: "operator-secret" },
  { name: "agent", role: "reporter", token: "reporter-secret" },
];
const OWN_PAGE = { "x-scoregate-page": "1", "content-type": "application/json" };

it("a session's cookie is HttpOnly, and acts only for requests from the page itself", async () => {
  const server = await testServer({ tokens });
  const rollout = await server.start("v2");
  const signIn = (token, headers) =>
    fetch(`${server.url}/v1/session`, { method: "POST", headers, body: JSON.stringify({ token }) });
  expect((await signIn("reporter-secret", OWN_PAGE)).status).toBe(403);
  expect((await signIn("operator-secret", { "content-type": "application/json" })).status).toBe(403);

  const setCookie = (
    await signIn("operator-secret", { ...OWN_PAGE, origin: "https://scoregate.example.com" })
  ).headers.get("set-cookie");
  expect(setCookie).toMatch(/HttpOnly; Secure; SameSite=Lax/);
  const abort = async (headers) =>
    (
      await fetch(`${server.url}/v1/rollouts/${rollout.id}/abort`, {
        method: "POST",
        headers: { cookie: setCookie.split(";")[0], ...headers },
      })
    ).status;
  expect([
    await abort({}),
    await abort({ ...OWN_PAGE, "sec-fetch-site": "same-site" }),
    await abort(OWN_PAGE),
  ]).toEqual([403, 403, 200]);
});

it("a session ends at sign-out, with its token and after a week, and the database holds no way in", async () => {
  const server = await testServer({ tokens });
  const signIn = async () => {
    const body = JSON.stringify({ token: "operator-secret" });
    const { headers } = await fetch(`${server.url}/v1/session`, { method: "POST", headers: OWN_PAGE, body });
    return headers.get("set-cookie").split(";")[0];
  };
  const statusOf = async (cookie, method = "GET") =>
    (await fetch(`${server.url}/v1/session`, { method, headers: { cookie, "x-scoregate-page": "1" } }))
      .status;

  const [first, second] = [await signIn(), await signIn()];
  expect(first).not.toContain("operator-secret");
  expect(await tablesHolding(server.database, new RegExp(`operator-secret|${first.split("=")[1]}`))).toEqual(
    [],
  );
  expect(await statusOf("scoregate_session=operator-secret")).toBe(401);
  await statusOf(first, "DELETE");
  expect([await statusOf(first), await statusOf(second)]).toEqual([401, 200]);

  await server.reload({ tokens: [{ ...tokens[0], token: "next-secret" }] });
  expect(await statusOf(second)).toBe(401);
  await server.reload({ tokens });
  const third = await signIn();
  server.clock.skip("7d");
  expect(await statusOf(third)).toBe(401);
});

it.each(["reload", "restart"])(
  "a session that ended with its token stays ended when a %s brings the token back, and others go on",
  async (how) => {
    const wall = { name: "wall", role: "viewer", token: "wall-secret" };
    let server = await testServer({ tokens: [...tokens, wall] });
    const cookies = [];
    for (const token of ["operator-secret", "wall-secret"]) {
      const body = JSON.stringify({ token });
      const { headers } = await fetch(`${server.url}/v1/session`, {
        method: "POST",
        headers: OWN_PAGE,
        body,
      });
      cookies.push(headers.get("set-cookie").split(";")[0]);
    }
    for (const token of ["next-secret", "operator-secret"])
      server = (await server[how]({ tokens: [{ ...tokens[0], token }, wall] })) ?? server;
    const statusOf = async (cookie) =>
      (await fetch(`${server.url}/v1/session`, { headers: { cookie, ...OWN_PAGE } })).status;
    expect(await Promise.all(cookies.map(statusOf))).toEqual([401, 200]);
  },
);

it("the cohort's export has every row, worst first, and no formula", async () => {
  const server = await testServer();
  const rollout = await server.start("v2", { policy: { scale: { min: -1, max: 1 } } });
  await server.scores([
    { interactionId: "=1+1", variant: "v2", subject: "@SUM(A1)", category: "+x", score: -1 },
    ...scoresOf("v2", [1], 1200),
  ]);
  await server.interactions(repliesOf("v2", 1, () => ({ errors: [{ message: 'a, "b"\nc' }] })));

  const rows = parse(await server.get(`/v1/rollouts/${rollout.id}/cohort.csv`), { columns: true });
  expect(rows).toHaveLength(1202);
  expect(rows[0].errors).toBe('Error: a, "b"\nc');
  expect(rows[1]).toMatchObject({
    interactionId: "'=1+1",
    subject: "'@SUM(A1)",
    category: "'+x",
    score: "-1",
  });
});

it("the drop over time has a point for each tenth that a window grows, and none of another step", async () => {
  const server = await testServer();
  const rollout = await server.start("v2");
  await server.pass(rollout);
  for (const [canary, count] of [
    [4, 20],
    [4, 1],
    [3, 21],
    [4, 42],
  ]) {
    await server.scores([...scoresOf("v1", [4], count), ...scoresOf("v2", [canary], count)]);
    server.clock.skip("1m");
  }
  const { timeline } = await server.get(`/v1/rollouts/${rollout.id}/steps/2`);
  expect(timeline.map(({ drop }) => drop)).toEqual([0, 0.5, 0.25]);
});

it("a step's evidence has the drop over time and both distributions", async () => {
  const server = await testServer();
  const rollout = await server.start("v2");
  for (const canary of [4, 1]) {
    await server.scores([
      ...scoresOf("v1", [4], 20),
      ...scoresOf("v2", [canary], 20, { category: "coding" }),
    ]);
    server.clock.skip("1m");
  }
  const evidence = await server.get(`/v1/rollouts/${rollout.id}/steps/1`);
  expect(evidence.timeline.map(({ drop }) => drop)).toEqual([0, 1.5]);
  expect([evidence.histogram[0], evidence.histogram[9]]).toEqual([
    { score: 1, baseline: 0, canary: 20 },
    { score: 4, baseline: 40, canary: 20 },
  ]);
  expect(evidence.categories).toEqual([
    { name: "coding", baseline: { interactions: 0, mean: null }, canary: { interactions: 40, mean: 2.5 } },
  ]);
  expect((await server.call("GET", `/v1/rollouts/${rollout.id}/steps/2`)).status).toBe(404);
});
