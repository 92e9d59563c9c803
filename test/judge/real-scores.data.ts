import { describe, expect, it } from "vitest";
import { createClient } from "../../src/client/index.ts";
import { QUALITIES } from "../../src/core/decide/policy/scale.ts";
import { seeded } from "../../src/offline/simulation/random.ts";
import { AGENT, QUICK } from "../support/api.ts";
import { JUDGE_SCORES, lacksData, realReplies } from "../support/data.ts";
import { fakeModel, transcriptOf, verdictOf } from "../support/models.ts";
import { testServer } from "../support/server.ts";

const MODELS = { baseline: "claude-3-5-sonnet-20240620", canary: "Llama-3.1-8B-Instruct" };
const REPLAYS = { anthropic: "tulu405", openai: "llama33", google: "athenev2" };
const EACH_ARM = 220;

/** Three providers that each replay one real judge. A blank score is a malformed verdict. */
async function replayingPanel() {
  const pools = [realReplies(MODELS.baseline), realReplies(MODELS.canary)];
  const replay = (judge) => (reply) => {
    const [pool, index] = reply.split("/");
    // A failing judge is tried again on a test transcript, which is in no pool.
    if (!pools[pool]) return verdictOf("good");
    return verdictOf(QUALITIES[pools[pool][index].scores.find((one) => one.judge === judge)?.score - 1]);
  };
  const models = await Promise.all(
    Object.entries(REPLAYS).map(([provider, judge]) => fakeModel(provider, replay(judge))),
  );
  return { pools, models };
}

async function sendTraffic(server, pools) {
  const client = createClient({ url: server.url, agent: AGENT, fallback: { id: "none" } });
  await client.ready();
  const random = seeded(5);
  for (let count = 0; count < 2 * EACH_ARM; count++) {
    const pool = count % 2;
    const model = Object.values(MODELS)[pool];
    client.report({
      id: `reply-${count}`,
      variant: model,
      model,
      transcript: transcriptOf(`${pool}/${Math.floor(random() * pools[pool].length)}`),
    });
  }
  expect(await client.close()).toBe(true);
}

const start = (server) =>
  server.start(MODELS.canary, {
    baseline: { id: MODELS.baseline },
    policy: { ...QUICK, steps: [50], sampling: { baseline: 1 } },
  });

async function untilAborted(server, rollout) {
  await expect
    .poll(() => server.rollout(rollout), { timeout: 100_000, interval: 200 })
    .toMatchObject({ reason: { code: "score-drop" } });
  const { judges } = await server.get(`/v1/rollouts/${rollout.id}/steps/1`);
  return judges.map(({ name }) => name).sort();
}

describe.skipIf(lacksData(JUDGE_SCORES))(
  "transcripts go in, and a worse model is aborted on its real scores",
  { timeout: 120_000 },
  () => {
    it("by three judges, who are told neither the arm nor the model", async () => {
      const { pools, models } = await replayingPanel();
      const server = await testServer({
        judge: { panel: models.map(({ config }) => config), concurrency: 16 },
      });
      const rollout = await start(server);
      await sendTraffic(server, pools);

      expect(await untilAborted(server, rollout)).toEqual(["anthropic", "google", "openai"]);
      const { window, ticket } = await server.rollout(rollout);
      expect([window.baseline.mean, window.canary.mean]).toEqual([
        expect.closeTo(3.65, 0.5),
        expect.closeTo(2.85, 0.5),
      ]);
      expect(ticket.data.categories).toMatchObject([{ name: "research" }]);
      expect(models.flatMap(({ requests }) => requests).join()).not.toMatch(/20240620|Llama|canary|baseline/);
    });

    it("with one judge down, one slow, and a restart midway", async () => {
      const { pools, models } = await replayingPanel();
      const [down, slow, steady] = models;
      down.intercept = () => ({
        status: 529,
        body: { type: "error", error: { type: "overloaded_error", message: "Overloaded" } },
      });
      slow.intercept = (reply) => (reply.endsWith("7") ? new Promise(() => {}) : null);
      const server = await testServer({
        judge: { panel: models.map(({ config }) => config), concurrency: 24, timeout: "2s" },
      });
      const rollout = await start(server);
      await sendTraffic(server, pools);
      await expect.poll(() => steady.requests.length, { timeout: 60_000 }).toBeGreaterThan(EACH_ARM / 2);

      const restarted = await server.restart();
      expect(await untilAborted(restarted, rollout)).toEqual(["google", "openai"]);
      await expect
        .poll(async () => (await restarted.get("/v1/judges")).today.backlog, { timeout: 60_000 })
        .toBe(0);
      const { items } = await restarted.get(`/v1/rollouts/${rollout.id}/cohort?limit=1000`);
      expect(items.filter(({ panelJudges }) => panelJudges !== null)).toHaveLength(EACH_ARM);
      expect(items.map(({ panelJudges }) => panelJudges)).toEqual(expect.arrayContaining([1, 2]));
    });
  },
);
