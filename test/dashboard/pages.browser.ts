import { expect, it } from "vitest";
import { HOUR, toIso } from "../../src/core/time/duration.ts";
import { seeded } from "../../src/offline/simulation/random.ts";
import { apiAt, repliesOf, scoresOf } from "../support/api.ts";
import {
  heading,
  keepPicture,
  SIZES,
  seriousViolations,
  table,
  textsOutOfSight,
  useBrowser,
} from "../support/browser.ts";
import { testServer } from "../support/server.ts";
import { crowdedServer, fleetTarget, seedFleet } from "./fleet.ts";

const open = useBrowser();
const LONG_ID = "conversation-7f3a9c1e-5b2d-4e8f-a6c0-d9b1e2f3a4b5/turn-12";

/** Six days of replies, in which research gets worse on the small model. */
async function serveSixDays(api, now) {
  const random = seeded(2);
  const replies = repliesOf("v41", 3000, (index) => ({
    at: toIso(now - (index * 144 * HOUR) / 3000),
    model: index % 3 ? "large-model" : "small-model",
  }));
  await api.interactions(replies);
  await api.scores(
    replies.map(({ id, model }, index) => {
      const category = index % 2 ? "research" : "writing";
      const isWorse = category === "research" && model === "small-model" && index < 1000;
      return { interactionId: id, category, score: random() < (isWorse ? 0.6 : 0.1) ? 2 : 4 };
    }),
  );
}

it("every page, on a desktop and a phone, shows all its text and has no serious accessibility fault", {
  timeout: 300_000,
}, async () => {
  const server = await crowdedServer({}, { target: fleetTarget });
  const support = apiAt(server.url, { agent: "support-agent" });
  await serveSixDays(support, server.clock.now());
  const rollouts = await seedFleet(server);
  await support.interactions([
    { id: LONG_ID, variant: "v42", subject: "user-7", failed: true, errors: [{ message: "x".repeat(300) }] },
  ]);
  await support.scores([
    { interactionId: LONG_ID, judge: "openai", score: 1, reasoning: "It never answers. ".repeat(20) },
  ]);
  const pages = {
    overview: server.url,
    agent: `${server.url}/#/agents/support-agent`,
    audit: `${server.url}/#/audit`,
    interaction: `${server.url}/#/interaction?agent=support-agent&id=${LONG_ID}`,
    ...Object.fromEntries(Object.entries(rollouts).map(([name, { url }]) => [name, url])),
  };
  for (const [look, size] of Object.entries(SIZES)) {
    const page = await open(server.url, size);
    await page.clock.setSystemTime(server.clock.now());
    for (const [name, url] of Object.entries(pages)) {
      await page.goto(url);
      await page.reload();
      await page.getByRole("heading", { name: /^(History|Decisions|Audit|Scores)$/ }).waitFor();
      await expect.poll(() => page.getByText("Loading…").count()).toBe(0);
      await keepPicture(page, `${name}-${look}`);
      expect.soft(await seriousViolations(page), name).toEqual([]);
      expect.soft(await textsOutOfSight(page), name).toEqual([]);
      expect
        .soft(await page.evaluate(() => document.documentElement.scrollWidth - innerWidth), name)
        .toBeLessThanOrEqual(0);
    }
  }
});

it.each(Object.entries(SIZES))(
  "on a %s, a search among 150 agents leads to an agent's page, and that to its worst reply",
  async (_, size) => {
    const server = await crowdedServer();
    await server.fail(await server.start("v2"));
    await server.scores([{ interactionId: LONG_ID, variant: "v1", score: 1, category: "coding" }]);
    for (let large = 0; large < 9; large++)
      await server.scores(scoresOf("v1", [4], 5, { category: `large-${large}` }));
    const page = await open(server.url, size);
    await page.getByLabel("Search").pressSequentially("UPP");
    await expect.poll(() => table(page, "Agents").getByRole("link").allInnerTexts()).toEqual(["support"]);
    await table(page, "Agents").getByRole("link").click();
    await heading(page, "support");
    expect(await table(page, "By category").innerText()).toMatch(/coding[\s\S]*1\.00/);
    await page.getByRole("link", { name: LONG_ID }).click();
    await heading(page, LONG_ID);
  },
);

it("each empty page says what would fill it", async () => {
  const server = await testServer();
  const page = await open(server.url);
  const hints = {
    "/": "The first rollout creates one",
    "/findings": "Each run of triage lists",
    "/judges": "The config has no judge section",
    "/review": "is set aside for people to grade",
    "/audit": "One is made when someone starts",
    "/deliveries": "shows here when it fails",
  };
  for (const [path, hint] of Object.entries(hints)) {
    await page.goto(`${server.url}/#${path}`);
    await expect.poll(() => page.locator("main").innerText()).toContain(hint);
  }
});
