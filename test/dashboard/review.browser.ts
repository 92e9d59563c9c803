import { describe, expect, it } from "vitest";
import { repliesOf } from "../support/api.ts";
import { alert, keepPicture, SIZES, table, useBrowser } from "../support/browser.ts";
import { fakeModel, transcriptOf } from "../support/models.ts";
import { cuttingProxy } from "../support/proxy.ts";
import { testServer } from "../support/server.ts";

const open = useBrowser();

async function withQuestions(ids) {
  const server = await testServer({ judge: { panel: [(await fakeModel("openai")).config], reviewShare: 1 } });
  await server.start("v2");
  for (const id of ids) {
    const transcript = [{ role: "user", content: `Question ${id}` }, ...transcriptOf("good")];
    await server.interactions(repliesOf("v2", 1, () => ({ id, transcript })));
  }
  await server.delivered();
  return server;
}

const gradeOf = async (server, id) => (await server.get(`${server.base}/transcripts/${id}`)).review?.quality;

describe.each(Object.entries(SIZES))("on a %s", (look, size) => {
  it("a long number and a reply in JSON are shown as they were sent", async () => {
    const server = await withQuestions([]);
    const reply = '{"order_id": 9007199254740993123, "total": 10.50, "ok": "true"}';
    const messages = `[{"role":"user","content":"Where is it?"},
      {"role":"assistant","content":[{"type":"tool_use","id":"c","name":"find","input":{"order_id": 9007199254740993123}}]},
      {"role":"tool","tool_call_id":"c","content":"{\\"parcel\\": 9007199254740993456}"},
      {"role":"assistant","content":${JSON.stringify(reply)}}]`;
    await server.post(`${server.base}/interactions`, `{"id":"a","variant":"v2","transcript":${messages}}`);
    await server.delivered();
    const page = await open(`${server.url}/#/review`, size);
    await page.getByText("Where is it?").waitFor();
    expect(await page.locator("pre").allInnerTexts()).toEqual([
      "Where is it?",
      expect.stringContaining("order_id: 9007199254740993123"),
      expect.stringContaining("parcel: 9007199254740993456"),
      reply,
    ]);
    await keepPicture(page, `review-json-${look}`);
  });

  it("two people, even of one name, get a transcript each, until one skips it or leaves", async () => {
    const server = await withQuestions(["a", "b"]);
    const visit = async (shown) => {
      const page = await open(`${server.url}/#/review`, size);
      await page.getByText(shown).waitFor();
      return page;
    };
    const first = await visit("Question a");
    await visit("Question b");
    await first.reload();
    await first.getByText("Question a").waitFor();
    await first.getByRole("button", { name: "Skip" }).click();
    await first.getByText("Nothing else is waiting").waitFor();
    await visit("Question a");
    await visit("Nothing is waiting");
    server.clock.skip("16m");
    await visit("Question a");
  });

  it("a failed load can be tried again, and a grade whose answer was lost is shown as recorded", async () => {
    const server = await withQuestions(["a"]);
    const proxy = await cuttingProxy(server.url);
    proxy.cuts = ({ url }) => url.includes("/reviews/next");
    const page = await open(`${proxy.url}/#/review`, size);
    await alert(page, "cut short").waitFor();
    let posts = 0;
    proxy.cuts = ({ method }) => method === "POST" && ++posts === 1;
    await page.getByRole("button", { name: "Try again" }).click();
    await page.getByRole("button", { name: "poor" }).click();
    await page.getByText("local graded it poor").waitFor();
    expect([posts, (await server.get("/v1/audit?action=grade")).items.length]).toEqual([2, 1]);
  });

  it("the last of some quick corrections stands", async () => {
    const server = await withQuestions(["a"]);
    const page = await open(`${server.url}/#/review`, size);
    let release = null;
    const held = new Promise((resolve) => {
      release = resolve;
    });
    await page.route("**/review", async (route) => {
      if (route.request().method() === "POST") await held;
      await route.continue();
    });
    for (const name of ["good", "poor", "acceptable"]) await page.getByRole("button", { name }).click();
    release();
    await page.getByText("local graded it acceptable").waitFor();
    // Another person of the same name has not seen that grade.
    const other = await server.call("POST", `${server.base}/transcripts/a/review`, {
      quality: "good",
      reader: "other",
    });
    expect([other.status, await gradeOf(server, "a")]).toEqual([409, "acceptable"]);
  });

  it("an interaction shows the panel's reasoning", async () => {
    const server = await withQuestions(["a"]);
    const page = await open(`${server.url}/#/interaction?agent=support&id=a`, size);
    await table(page, "Scores").getByText("It fits.").waitFor();
  });
});
