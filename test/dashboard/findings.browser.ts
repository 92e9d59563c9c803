import { expect, it } from "vitest";
import { repliesOf } from "../support/api.ts";
import { heading, keepPicture, SIZES, table, textsOutOfSight, useBrowser } from "../support/browser.ts";
import { triageWorld } from "../triage/world.ts";
import { addCrowd } from "./fleet.ts";

const open = useBrowser();

/** Replies of which each type of error takes its share, in turn. */
const erringIn = (shares) => (_, index) => {
  const types = Object.entries(shares).flatMap(([type, percent]) => Array(percent).fill(type));
  const type = types[index % 100];
  return type ? { errors: [{ type, message: "the call failed" }] } : {};
};

it("closed findings come last, each says how it ended, and an example opens", {
  timeout: 120_000,
}, async () => {
  const world = await triageWorld();
  const { server, linear } = world;
  const day = (shares, options) => world.day(() => world.serve(2000, erringIn(shares), options));
  const move = (word, state) =>
    linear.move(
      world.tickets().find(({ title }) => title.includes(word)),
      state,
    );
  await day({});
  await server.fail(await server.start("v2"));
  await day({ FixedError: 10, ReturningError: 10, StuckError: 10 });
  move("v2", "Done");
  for (const word of ["FixedError", "ReturningError"]) move(word, "In Review");
  await day({ StuckError: 10 });
  move("StuckError", "In Review");
  linear.intercept = (query, run) =>
    query.includes("issueUpdate") ? { body: { data: { issueUpdate: { success: false } } } } : run();
  await day({});
  linear.intercept = (_query, run) => run();
  await day({ ReturningError: 10 });
  await addCrowd(server);

  for (const [look, size] of Object.entries(SIZES)) {
    const page = await open(`${server.url}/#/findings`, size);
    await page.clock.setSystemTime(server.clock.now());
    await page.reload();
    const rows = table(page, "Findings").locator("tbody tr");
    await expect.poll(() => rows.count()).toBe(4);
    const [first, second, ...closed] = await rows.allInnerTexts();
    expect(first).toMatch(/ReturningError[\s\S]*Returned/);
    expect(second).toMatch(/StuckError[\s\S]*Verified, not closed/);
    expect(closed).toEqual(
      expect.arrayContaining([
        expect.stringMatching(/FixedError[\s\S]*Verified fixed/),
        expect.stringMatching(/v2[\s\S]*Closed by hand/),
      ]),
    );
    expect(await textsOutOfSight(page)).toEqual([]);
    await keepPicture(page, `findings-${look}`);

    await page.getByRole("link", { name: "ReturningError" }).click();
    await table(page, "Dimensions").waitFor();
    expect(await textsOutOfSight(page)).toEqual([]);
    await keepPicture(page, `finding-${look}`);
    const example = page.getByRole("link", { name: /^r\d+$/ }).first();
    const id = await example.innerText();
    await example.click();
    await heading(page, id);
    await page.getByText("the call failed").waitFor();
  }
});

it("a finding says if Linear refused it, a person reopened it or the day's limit kept it back, and whom a rollback hit", {
  timeout: 120_000,
}, async () => {
  const world = await triageWorld();
  const { server, linear } = world;
  const day = (shares) => world.day(() => world.serve(2000, erringIn(shares)));
  await day({});
  await day({ ReopenedError: 10 });
  linear.move(world.tickets()[0], "Done");
  await day({});
  linear.move(world.tickets()[0], "Todo");

  const rollout = await server.start("v2");
  const failing = (count) =>
    repliesOf("v2", count, () => ({ errors: [{ type: "ToolError", message: "404" }] }));
  await server.interactions([...repliesOf("v1", 400), ...repliesOf("v2", 35), ...failing(10)]);
  await server.until(rollout, { phase: "aborted" });
  server.clock.skip("1s");
  await server.interactions(failing(20));
  server.clock.skip("1s");
  // Those of a retry are not this rollout's.
  const retried = await server.act(rollout, "retry");
  await server.interactions(repliesOf("v2", 15));
  await server.act(retried, "abort");
  await server.delivered();
  linear.intercept = (query, run) =>
    query.includes("issueCreate")
      ? { status: 400, body: { errors: [{ message: "The team has too many issues" }] } }
      : run();
  await day({ FirstError: 13, SecondError: 12, ThirdError: 11, FourthError: 10 });

  for (const [look, size] of Object.entries(SIZES)) {
    const page = await open(`${server.url}/#/findings`, size);
    const row = (text) => table(page, "Findings").locator("tbody tr", { hasText: text });
    const visit = async (text) => {
      await page.goto(`${server.url}/#/findings`);
      await row(text).getByRole("link").first().click();
      await table(page, "History").or(page.getByText("It has no ticket")).waitFor();
      return page.locator("main").innerText();
    };
    await row("FourthError").getByText("Over the day's limit").waitFor();
    await page.getByText("up to 3 a day").waitFor();
    await keepPicture(page, `findings-unfiled-${look}`);
    const refused = await visit("FirstError");
    expect(refused).toMatch(/Not filed[\s\S]*Its ticket is not in Linear: Linear/);
    expect(refused).not.toMatch(/\bopen(ed)?\b/i);
    expect(await visit("ReopenedError")).toMatch(/Reopened by hand[\s\S]*A person reopened the ticket/);
    expect(await visit("v2")).toMatch(/served\s+65 subjects[\s\S]*30 replies to 30 subjects/);
    await keepPicture(page, `finding-rollback-${look}`);
  }
});
