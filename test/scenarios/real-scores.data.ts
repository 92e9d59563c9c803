import { describe, expect, it } from "vitest";
import { assign } from "../../src/core/decide/split/split.ts";
import { ticketData } from "../../src/core/report/ticket/rollback-schema.ts";
import { seeded } from "../../src/offline/simulation/random.ts";
import { QUICK } from "../support/api.ts";
import { serveProcess } from "../support/cli.ts";
import { JUDGE_SCORES, lacksData, realReplies } from "../support/data.ts";
import { freshDatabase } from "../support/database.ts";
import { fakeLinear } from "../support/linear.ts";
import { fakeSlack } from "../support/slack.ts";

const BASELINE = "claude-3-5-sonnet-20240620";

/** Serves resampled replies by the live split, and reports each with its panel's real scores, until the rollout ends. */
async function rollOut(canary) {
  const [linear, slack] = [await fakeLinear(), await fakeSlack()];
  const server = await serveProcess({
    database: await freshDatabase(),
    linear: linear.config,
    chat: [slack.config],
  });
  const pools = { baseline: realReplies(BASELINE), canary: realReplies(canary) };
  const random = seeded(1);
  let served = 0;
  let rollout = await server.start(canary, {
    baseline: { id: BASELINE },
    policy: QUICK,
    source: { commit: "8d41e07" },
  });

  while (rollout.phase === "testing") {
    const split = await server.split();
    const [interactions, scores] = [[], []];
    for (let count = 0; count < 300; count++) {
      const subject = `user-${Math.floor(random() * 20_000)}`;
      // A fixed salt, where the server draws one, keeps the run the same every time.
      const { arm } = assign({ ...split, salt: "fixed" }, subject);
      const id = `reply-${++served}`;
      interactions.push({ id, variant: split[arm].id, subject });
      if (random() >= split.sampling[arm]) continue;
      const { category, scores: panel } = pools[arm][Math.floor(random() * pools[arm].length)];
      scores.push(...panel.map((score) => ({ interactionId: id, category, ...score })));
    }
    await server.interactions(interactions);
    await server.scores(scores);
    rollout = await server.settled(rollout);
  }
  await expect.poll(async () => (await server.get("/v1/jobs?state=pending")).items).toEqual([]);
  return { server, linear, slack, rollout };
}

describe.skipIf(lacksData(JUDGE_SCORES))(`real judge scores against ${BASELINE}`, { timeout: 90_000 }, () => {
  it("gpt-4o-2024-11-20 climbs every step and is promoted", async () => {
    const { server, linear, slack, rollout } = await rollOut("gpt-4o-2024-11-20");
    const applied = (await server.decisions(rollout)).filter(({ kind }) => kind === "applied");

    expect(rollout).toMatchObject({ phase: "promoted", weight: 100, ticket: null });
    expect(applied.map(({ weight }) => weight)).toEqual([10, 5, 20, 50, 95]);
    expect(linear.issues).toEqual([]);
    expect(slack.texts()).toEqual([expect.stringContaining("gpt-4o-2024-11-20 is the new baseline")]);
  });

  it.each([
    ["gpt-4o-mini", {}],
    ["claude-3-haiku-20240307", { step: 1 }],
  ])("%s is aborted, with one ticket and one alert", async (canary, where) => {
    const { server, linear, slack, rollout } = await rollOut(canary);

    expect(rollout).toMatchObject({
      phase: "aborted",
      weight: 0,
      reason: { code: "score-drop" },
      ...where,
    });
    expect(await server.split()).toMatchObject({ baseline: { id: BASELINE }, canary: null });
    expect(linear.issues).toHaveLength(1);
    const data = ticketData.parse(JSON.parse(/```json\n(.*)\n```/s.exec(linear.issues[0].description)[1]));
    expect(data).toMatchObject({
      rolloutId: rollout.id,
      verdict: { drop: rollout.window.drop },
      canary: { variant: canary },
    });
    expect(data.isDropEven).toBe(canary === "gpt-4o-mini");
    expect(data.categories.length === 0).toBe(data.isDropEven);
    expect(slack.texts()).toEqual([expect.stringMatching(/rolled back at \d+%.*Commit to revert: 8d41e07/)]);
    expect(JSON.stringify(slack.messages)).toContain(linear.issues[0].url);
  });
});
