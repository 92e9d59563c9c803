import { expect, it } from "vitest";
import { QUICK, repliesOf, scoresOf } from "../support/api.ts";
import { tablesHolding } from "../support/database.ts";
import { testServer } from "../support/server.ts";

const audience = { first: { email: "*@example.com" }, never: { plan: ["enterprise"] } };

async function withAudience(steps = [95, 100]) {
  const server = await testServer();
  return { server, rollout: await server.start("v2", { policy: { ...QUICK, steps, audience } }) };
}

it.each([
  [{ plan: "Enterprise", email: "ann@example.com" }, "never", ["v1"]],
  [{ email: "ann@example.com" }, "never", ["v1"]],
  [{ plan: "free", email: "ann@example.com" }, "first", ["v2"]],
  [{ plan: "free" }, "drawn", ["v1", "v2"]],
])("the assignment route and OFREP put %j in %s", async (attributes, group, variants) => {
  const { server } = await withAudience([50]);
  const query = Object.entries(attributes).map(([name, value]) => `&attributes.${name}=${value}`);
  const given = new Set();
  for (let subject = 0; subject < 30; subject++) {
    const assigned = await server.get(`${server.base}/assignment?subject=${subject}${query.join("")}`);
    const context = { targetingKey: String(subject), ...attributes };
    const flag = await server.post("/ofrep/v1/evaluate/flags/support", { context });
    expect([assigned.audience, flag.metadata.audience, flag.value]).toEqual([group, group, assigned.variant]);
    given.add(assigned.variant);
  }
  expect([...given].sort()).toEqual(variants);
  expect(await tablesHolding(server.database, /ann@/)).toEqual([]);
  expect(server.logs.join()).not.toContain("ann@");
});

it("a client that does not know the rules gets no canary, and the status says so", async () => {
  const { server, rollout } = await withAudience();
  expect(await server.get(`${server.base}/split?knows=audience`)).toMatchObject({ canary: { id: "v2" } });
  for (const query of ["", "?revision=1&wait=25"])
    expect(await server.get(`${server.base}/split${query}`)).toMatchObject({ canary: null, weight: 0 });
  await server.interactions(repliesOf("v1", 7));
  expect((await server.rollout(rollout)).uncounted).toEqual([
    { reason: "no-audience", records: 7, message: expect.stringContaining("too old to know the rules") },
  ]);
});

it("subjects that the audience assigned are in neither arm, and the first are shown apart", async () => {
  const { server, rollout } = await withAudience();
  const broken = { audience: "first", failed: true, errors: [{ type: "ToolError", message: "down" }] };
  await server.interactions(repliesOf("v2", 50, () => broken));
  await server.scores([
    ...scoresOf("v2", [1, 2], 200, { audience: "first" }),
    ...scoresOf("v1", [4], 200, { audience: "never" }),
    ...scoresOf("v1", [3], 5, { audience: "drawn" }),
  ]);
  expect(await server.get(`/v1/rollouts/${rollout.id}/steps/1`)).toMatchObject({
    baseline: { interactions: 5 },
    canary: { interactions: 0 },
    clusters: [],
    first: { replies: 250, failed: 50, judged: 200, mean: 1.5, errors: [{ type: "ToolError", replies: 50 }] },
  });
  expect(await server.settled(rollout)).toMatchObject({ phase: "testing", step: 1 });
  expect((await server.get(`/v1/rollouts/${rollout.id}/cohort?limit=1000`)).items).toHaveLength(250);
});

it("a score that names no group counts once its reply has named one", async () => {
  const { server, rollout } = await withAudience();
  const [score] = scoresOf("v2", [3], 1);
  await server.scores([score]);
  await server.interactions([{ id: score.interactionId, variant: "v2", audience: "drawn" }]);
  expect(await server.rollout(rollout)).toMatchObject({
    uncounted: [],
    window: { canary: { interactions: 1 } },
  });
});

it("the status says if the canary answered a subject that never names", async () => {
  const { server, rollout } = await withAudience();
  await server.interactions(repliesOf("v2", 2, () => ({ audience: "never" })));
  expect((await server.rollout(rollout)).uncounted).toMatchObject([
    { reason: "never-on-canary", records: 2 },
  ]);
});

it("the promotion ends the audience", async () => {
  const { server, rollout } = await withAudience();
  await server.act(rollout, "promote", "Now");
  const assigned = await server.get(`${server.base}/assignment?subject=a&attributes.plan=enterprise`);
  expect([assigned.variant, assigned.audience]).toEqual(["v2", undefined]);
});
