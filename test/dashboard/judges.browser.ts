import { describe, expect, it } from "vitest";
import { apiAt, repliesOf } from "../support/api.ts";
import {
  alert,
  heading,
  keepPicture,
  SIZES,
  signIn,
  table,
  textsOutOfSight,
  useBrowser,
} from "../support/browser.ts";
import { fakeModel, orderTranscriptOf, transcriptOf, verdictOf } from "../support/models.ts";
import { crowdedServer } from "./fleet.ts";

const open = useBrowser();
const tokens = [
  { name: "first", role: "operator", token: "first-secret" },
  { name: "second", role: "operator", token: "second-secret" },
  { name: "narrow", role: "viewer", token: "narrow-secret", agents: ["customer-*"] },
];

async function withPanel(judge) {
  const models = [await fakeModel("openai"), await fakeModel("google")];
  const panel = models.map(({ config }) => config);
  const server = await crowdedServer({ tokens, judge: { panel, reviewShare: 1, ...judge } });
  const rollout = await server.start("v2");
  const report = (id, transcript = transcriptOf("good")) =>
    server.interactions(repliesOf("v2", 1, () => ({ id, transcript })));
  return { server, models, rollout, report };
}

describe.each(Object.entries(SIZES))("on a %s", (look, size) => {
  const openAs = async (server, path, token = "first-secret") => {
    const page = await open(`${server.url}/#${path}`, size);
    await signIn(page, token);
    return page;
  };

  it("a transcript under review stays until its reader moves on, and a grade can be changed", async () => {
    const { server, report } = await withPanel();
    for (const id of ["a", "b", "c"])
      await report(id, [{ role: "user", content: `Question ${id}` }, ...transcriptOf("good")]);
    await server.delivered();
    const gradeOf = async (id) => (await server.get(`${server.base}/transcripts/${id}`)).review;
    const second = await openAs(server, "/review", "second-secret");
    await second.getByText("Question a").waitFor();
    server.clock.skip("16m");
    const first = await openAs(server, "/review");
    await first.getByText("Question a").waitFor();

    await first.getByRole("button", { name: "poor" }).click();
    await first.getByText("first graded it poor").waitFor();
    await second.waitForResponse("**/v1/session");
    await second.getByRole("button", { name: "good" }).click();
    await alert(second, "first has graded this transcript meanwhile").waitFor();
    await second.getByText("Question a").waitFor();

    await first.getByRole("button", { name: "acceptable" }).click();
    await first.getByText("first graded it acceptable").waitFor();
    await keepPicture(first, `review-${look}`);
    await first.getByRole("button", { name: "Next" }).dblclick({ delay: 80 });
    await first.getByText("Question b").waitFor();
    await first.getByRole("button", { name: "Skip" }).click();
    await first.getByText("Question c").waitFor();
    expect([await gradeOf("a"), await gradeOf("b"), await gradeOf("c")]).toEqual([
      { quality: "acceptable", by: "first" },
      null,
      null,
    ]);
    const { agreement } = await server.get("/v1/judges");
    expect(agreement.filter(({ against }) => against === "people")).toMatchObject([
      { verdicts: 1, gap: 1 },
      { verdicts: 1, gap: 1 },
    ]);
  });

  it("a judge that hangs is warned of with the time of its failure, and the transcript says why it has no verdict", async () => {
    const { server, models, report } = await withPanel({ timeout: "1s" });
    models[1].intercept = () => new Promise(() => {});
    const call = { id: "c1", type: "function", function: { name: "find_order", arguments: '{"id":"A-17"}' } };
    const result = { role: "tool", tool_call_id: "c1", content: '{"status":"shipped"}' };
    await report("a", [{ role: "assistant", tool_calls: [call] }, result, ...transcriptOf("good")]);
    await server.delivered();

    const page = await openAs(server, "/judges");
    await alert(page, /The judge google is not answering.*scored by openai alone/).waitFor();
    await table(page, "Judges").locator("time").waitFor();
    expect(await textsOutOfSight(page)).toEqual([]);
    await keepPicture(page, `judges-${look}`);

    await page.goto(`${server.url}/#/transcript?agent=support&id=a`);
    expect(await table(page, "Verdicts").innerText()).toMatch(/google[\s\S]*No verdict[\s\S]*time/);
    const text = await page.locator("main").innerText();
    expect([/id: A-17[\s\S]*status: shipped/.test(text), text.includes('\\"')]).toEqual([true, false]);
    expect(await textsOutOfSight(page)).toEqual([]);
    await keepPicture(page, `transcript-${look}`);
  });

  it("providers that are all down, and a budget that is spent, are warned of", async () => {
    const { server, models, report } = await withPanel({ dailyTokens: 250 });
    for (const model of models) model.intercept = () => ({ status: 503 });
    for (const id of ["a", "b", "c"]) await report(id);
    const page = await openAs(server, "/judges");
    await alert(page, "No judge is answering").waitFor();
    // All three are still being tried.
    expect(await table(page, "Judges").locator("[data-label=Missed]").allInnerTexts()).toEqual(["0", "0"]);

    for (const model of models) model.intercept = () => null;
    server.clock.skip("2m");
    await alert(page, "token budget is spent").waitFor();
    await alert(page, "No judge is answering").waitFor({ state: "detached" });
  });

  it("a judge that is out comes back by itself once its key works", async () => {
    const { server, models, rollout, report } = await withPanel();
    models[0].intercept = () => ({ status: 401, body: { error: { message: "Incorrect API key" } } });
    await report("a");
    const page = await openAs(server, "/judges");
    await table(page, "Judges").getByText("Out", { exact: true }).waitFor();
    await server.until(rollout, { reason: { code: "judge-out" } });

    models[0].intercept = () => null;
    server.clock.skip("1m");
    await table(page, "Judges").getByText("Out", { exact: true }).waitFor({ state: "detached" });
    await server.until(rollout, { reason: { code: "collecting" } });
  });

  it("a judge that fails its controls is flagged", async () => {
    const { server } = await withPanel({
      panel: [(await fakeModel("openai", () => verdictOf("good"))).config],
    });
    await server.interactions(repliesOf("v2", 12, (order) => ({ transcript: orderTranscriptOf(order) })));
    const page = await openAs(server, "/judges");
    await alert(page, "The panel fails its controls").waitFor();
    await table(page, "Judges").getByText("Flagged Caught 0 of 8").waitFor();
    expect(await textsOutOfSight(page)).toEqual([]);
  });

  it("a narrowed token sees no agreement of other agents", async () => {
    const { server, report } = await withPanel();
    await report("a");
    await server.delivered();
    expect((await server.get("/v1/judges")).agreement).not.toEqual([]);
    const page = await openAs(server, "/judges", "narrow-secret");
    await heading(page, "Judges");
    await page.getByText("Nothing to compare yet.").waitFor();
    expect((await apiAt(server.url, { token: "narrow-secret" }).get("/v1/judges")).agreement).toEqual([]);
  });
});

it("an erasure takes the words off an open Review page, and a transcript's page says that it was erased", async () => {
  const { server } = await withPanel();
  await server.interactions([
    { id: "alice:1", variant: "v2", subject: "alice", transcript: transcriptOf("good") },
  ]);
  await server.delivered();
  const page = await open(`${server.url}/#/review`);
  await signIn(page, "first-secret");
  await page.getByText("Please help.").waitFor();

  await server.post("/v1/erasures", { subject: "alice" });
  await page.getByText("It was erased").waitFor();
  expect(await page.getByText("Please help.").count()).toBe(0);
  await keepPicture(page, "review-erased");
  await page.getByRole("button", { name: "Next" }).click();
  await page.getByText("is waiting for review").waitFor();

  await page.goto(`${server.url}/#/transcript?agent=support&id=alice:1`);
  await page.getByText("It was erased").waitFor();
  await page.goto(`${server.url}/#/interaction?agent=support&id=alice:1`);
  await page.getByText("Erased, with its error messages").waitFor();
});
