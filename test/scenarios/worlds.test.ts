import { expect, it, onTestFinished } from "vitest";
import { createClient, isSampled } from "../../src/client/index.ts";
import { armAt } from "../../src/core/decide/split/split.ts";
import { seeded } from "../../src/offline/simulation/random.ts";
import { python } from "../client/python.ts";
import { AGENT } from "../support/api.ts";
import { testServer } from "../support/server.ts";
import { fakeSlack } from "../support/slack.ts";

// Worlds of the simulator, through the real client and server, under the default policy.

async function startRollout(settings) {
  const slack = await fakeSlack();
  const server = await testServer({ chat: [slack.config], ...settings });
  return { server, slack, rollout: await server.start("v2", { policy: "default" }) };
}

/**
 * Serves rounds of `visits` until the rollout stops testing or is held. A rollout's salt is random, so a visit's
 * place among the subjects is drawn here, and it is given a name that the client assigns to the same arm.
 */
async function serve({ server, rollout }, visits, visit) {
  const random = seeded(1);
  let replies = 0;
  for (let round = 0; ; round++) {
    const { salt, weight } = await server.split();
    // A new client has this split for certain. The last round's may not have heard of it yet.
    const client = createClient({ url: server.url, agent: AGENT, fallback: { id: "v1" } });
    onTestFinished(() => client.close());
    expect(await client.ready(20_000)).toBe(true);
    for (let index = 0; index < visits; index++) {
      const reply = (arm, name, { score = 3 + Number(random() < 0.5), issues, hangs, ...fields } = {}) => {
        const subject = nameIn(salt, weight, arm, name);
        const { variant, sampleRate } = client.assign(subject);
        const id = `reply-${replies++}`;
        if (hangs) return;
        client.report({ id, variant, subject, ...fields });
        if (!fields.failed && isSampled(id, sampleRate)) client.score({ interactionId: id, score, issues });
      };
      visit({ reply, random, weight, name: `user-${round}-${index}` });
    }
    expect(await client.close(20_000)).toBe(true);
    await server.settled(rollout);
    server.clock.skip("6m");
    const state = await server.settled(rollout);
    if (state.phase !== "testing" || state.waitingFor.what === "hold") return state;
  }
}

function nameIn(salt, weight, arm, name) {
  for (let suffix = 0; ; suffix++)
    if (armAt(salt, weight, `${name}/${suffix}`) === arm) return `${name}/${suffix}`;
}

const armOf = (place, weight) => (100 * place < weight ? "canary" : "baseline");

it("120 subjects whose every canary reply is ruined and unsafe: aborted by 250 scores", async () => {
  const world = await startRollout();
  const rollout = await serve(world, 200, ({ reply, random, weight }) => {
    const tenant = Math.floor(random() * 120);
    const arm = armOf(tenant / 120, weight);
    reply(arm, `tenant-${tenant}`, arm === "canary" ? { score: 1, issues: ["unsafe"] } : { issues: [] });
  });
  expect(rollout).toMatchObject({ phase: "aborted", window: { canary: { subjects: 12 } } });
  expect(rollout.window.canary.interactions).toBeLessThanOrEqual(250);
  expect(rollout.ticket.body).toContain("issue unsafe");
  await world.server.delivered();
  expect(world.slack.texts().at(-1)).toContain("v2 rolled back at 10%");
});

it("0.5% of replies loop at 500 times the cost: paused, with the cost as it is paid", {
  timeout: 120_000,
}, async () => {
  const rollout = await serve(await startRollout(), 2000, ({ reply, random, weight, name }) => {
    const arm = armOf(random(), weight);
    const loops = random() < 0.005 && arm === "canary";
    reply(arm, name, { cost: (0.005 + 0.01 * random()) * (loops ? 500 : 1) });
  });
  expect(rollout).toMatchObject({ phase: "paused", tripped: ["metric:cost"] });
  const { baseline, canary } = rollout.guardrails.find(({ name }) => name === "cost");
  expect(canary.mean).toBeGreaterThan(2 * baseline.mean);
});

const heldForMissingReplies = {
  phase: "testing",
  step: 1,
  reason: { code: "replies-missing", message: expect.stringMatching(/7\d(\.\d)?% of the canary's/) },
};

it("25% of requests hang and are never reported: held", async () => {
  const world = await startRollout();
  const rollout = await serve(world, 4000, ({ reply, random, weight, name }) => {
    const arm = armOf(random(), weight);
    reply(arm, name, { hangs: random() < 0.25 && arm === "canary" });
  });
  expect(rollout).toMatchObject(heldForMissingReplies);
  await expect.poll(() => world.slack.texts().join()).toContain("Replies are going missing");
});

it("and held with the Python client too", async () => {
  const { server, rollout } = await startRollout({
    tokens: [{ name: "agent", role: "operator", token: "secret" }],
  });
  const script = `
assert gate.ready()
on_canary = 0
for index in range(4000):
    assignment = gate.assign(index)
    on_canary += assignment.arm == "canary"
    if assignment.arm == "canary" and on_canary % 4 == 0: continue
    gate.report(index, assignment.variant, subject=index)
    if scoregate.is_sampled(index, assignment.sample_rate): gate.score(index, 3 + index % 2)
print(json.dumps(gate.flush(20)))`;
  expect(await python(script, server.url).output()).toBe(true);
  server.clock.skip("6m");
  expect(await server.settled(rollout)).toMatchObject(heldForMissingReplies);
});

it("threads of 5 turns and not 2, with 2% failing in both arms: promoted", { timeout: 120_000 }, async () => {
  const rollout = await serve(await startRollout(), 800, ({ reply, random, weight, name }) => {
    const arm = armOf(random(), weight);
    for (let turn = 0; turn < (arm === "canary" ? 5 : 2); turn++)
      reply(arm, name, { failed: random() < 0.02 });
  });
  expect(rollout.phase, rollout.reason.message).toBe("promoted");
});
