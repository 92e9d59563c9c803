import { parse } from "csv-parse/sync";
import { describe, expect, it } from "vitest";
import { apiAt, repliesOf, scoresOf } from "../support/api.ts";
import { alert, ask, heading, keepPicture, SIZES, signIn, table, useBrowser } from "../support/browser.ts";
import { localServer } from "../support/http.ts";
import { crowdedServer } from "./fleet.ts";

const open = useBrowser();
const verdict = (page) => page.getByRole("region", { name: "Verdict" });
const needsPerson = (page) => page.getByRole("region", { name: "Needs a person" });

describe.each(Object.entries(SIZES))("on a %s", (look, size) => {
  it("a rollback needs a person although the queued variant has started", async () => {
    const server = await crowdedServer();
    const x1 = await server.start("x1");
    await server.start("x2");
    await server.fail(x1);
    const page = await open(server.url, size);
    await needsPerson(page).getByText("x1 rolled back at 10%").waitFor();
    await needsPerson(page).getByRole("link", { name: "support" }).click();
    await heading(page, "x1 was rolled back");
  });

  it("failed and retrying deliveries are counted, and each says which alert it is and leads to its rollout", async () => {
    const [gone, down] = [
      await localServer(() => ({ status: 403 })),
      await localServer(() => ({ status: 503 })),
    ];
    const chat = [
      { kind: "slack", url: gone.url, agents: ["gone-*"], events: ["started"] },
      { kind: "slack", url: down.url, agents: ["down-*"], events: ["started"] },
    ];
    const server = await crowdedServer({ chat });
    for (let index = 0; index < 64; index++)
      await apiAt(server.url, { agent: `${index < 52 ? "gone" : "down"}-${index}` }).start("v2");
    const stuck = () => {
      server.clock.skip("1s");
      return server.get("/v1/attention");
    };
    await expect.poll(stuck).toMatchObject({ failed: { total: 52 }, retrying: { total: 12 } });

    const page = await open(server.url, size);
    await page.getByRole("heading", { name: "Deliveries that are being retried: 12" }).waitFor();
    await keepPicture(page, `attention-${look}`);
    await page.getByRole("link", { name: "Show all 52" }).click();
    await heading(page, "Stuck deliveries");
    await expect.poll(() => table(page, "Deliveries").getByRole("link").count()).toBe(52);
    await keepPicture(page, `deliveries-${look}`);
    await page.getByRole("link", { name: "gone-0: v2 started against v1." }).click();
    await verdict(page).getByRole("link", { name: "gone-0" }).waitFor();
  });

  it("the cohort of an error surge begins with the failures, on the page and in the CSV, and the ticket's link opens it", async () => {
    const server = await crowdedServer({
      tokens: [{ name: "on-call", role: "operator", token: "operator-secret" }],
    });
    const rollout = await server.start("v2");
    await server.interactions(repliesOf("v1", 900));
    await server.scores(scoresOf("v2", [3, 4], 100));
    const failure = (index) => ({
      id: `failure-${index}`,
      errors: [{ type: "ToolError", message: "search returned 404" }],
    });
    await server.interactions(repliesOf("v2", 12, failure));
    const { ticket } = await server.until(rollout, {
      reason: { code: "error-surge" },
      ticket: { title: expect.any(String) },
    });
    const rows = parse(await server.get(`/v1/rollouts/${rollout.id}/cohort.csv`), { columns: true });
    expect(rows.findLastIndex(({ errors }) => errors)).toBe(11);

    const inText = /\[Its cohort[^\]]*\]\(<?([^)>]+)/.exec(ticket.body)[1];
    for (const link of [inText, ticket.data.links.cohort]) {
      const page = await open(link, size);
      await signIn(page, "operator-secret");
      const cohort = table(page, "Cohort");
      await expect
        .poll(() => cohort.getByRole("link").allInnerTexts())
        .toEqual(Array(10).fill(expect.stringMatching(/^failure-/)));
      await expect.poll(async () => (await cohort.boundingBox()).y).toBeLessThan(size.viewport.height);
    }
  });

  it("a dialog says what becomes of the queued variant, and the focus stays on the page", async () => {
    const server = await crowdedServer();
    const x1 = await server.start("x1");
    await server.start("x2");
    const page = await open(x1.url, size);
    const abort = await ask(page, "Abort");
    expect(abort.text).toContain("x2, which is queued, starts and gets 10% of the traffic.");
    await keepPicture(page, `dialog-${look}`);
    await abort.confirm();
    await heading(page, "x1 was rolled back by hand.");
    await expect.poll(() => page.evaluate(() => document.activeElement.ariaLabel)).toBe("Verdict");

    const x3 = await server.start("x3");
    await page.reload();
    const retry = await ask(page, "Retry");
    expect(retry.text).toMatch(
      /x3, which is queued, is dropped[\s\S]*waits until the rollout of x2 has ended/,
    );
    await retry.confirm();
    await server.until(x3, { phase: "superseded" });
  });

  it("an abort is refused if a variant was queued after its dialog opened", async () => {
    const server = await crowdedServer();
    const x1 = await server.start("x1");
    const page = await open(x1.url, size);
    const abort = await ask(page, "Abort");
    await server.start("x2");
    await abort.confirm();
    await page.getByRole("dialog").getByRole("alert").waitFor();
    expect(await server.rollout(x1)).toMatchObject({ phase: "testing" });
  });

  it("a stalled rollout promises no time, and one that had no traffic was not rolled back at any", async () => {
    const server = await crowdedServer();
    const rollout = await server.start("v2");
    await server.scores([...scoresOf("v1", [3, 4], 199), ...scoresOf("v2", [3, 4], 199)]);
    server.clock.skip("1h");
    await server.until(rollout, { reason: { code: "stalled" } });
    const page = await open(rollout.url, size);
    await heading(page, "v2 is stalled at 10%.");
    expect(await verdict(page).innerText()).toMatch(/Waiting for\s+More scores\./);

    await page.goto((await server.act(await server.start("v3"), "abort")).url);
    await heading(page, "v3 was withdrawn before it had traffic.");
    await expect.poll(() => page.getByText("Loading…").count()).toBe(0);
    expect(await page.locator("main").innerText()).not.toMatch(/rolled back/i);
  });

  it("when scores stop, the page says so, and the estimate does not grow", async () => {
    const server = await crowdedServer();
    const rollout = await server.start("v2");
    server.clock.skip("5m");
    await server.scores([...scoresOf("v1", [3, 4], 100), ...scoresOf("v2", [3, 4], 100)]);
    const page = await open(rollout.url, size);
    await verdict(page).getByText("More scores, about 5 minutes.").waitFor();
    server.clock.skip("2m");
    await verdict(page).getByText("about 5 minutes once they come again. They are not coming now").waitFor();
  });

  it("a promotion that was replaced says so, and a rollout that was retried leads to the new one", async () => {
    const server = await crowdedServer();
    const replaced = await server.act(await server.start("v2"), "promote", "why");
    await server.act(await server.start("v3"), "promote", "why");
    const page = await open(replaced.url, size);
    await heading(page, "v2 was promoted, and has since been replaced.");
    expect(await verdict(page).innerText()).not.toContain("is the new baseline");

    const aborted = await server.act(await server.start("v4"), "abort");
    const again = await server.act(aborted, "retry");
    await page.goto(aborted.url);
    await page.getByRole("link", { name: "The newest rollout of v4" }).click();
    await page.waitForURL(again.url);
  });

  it("Back from an interaction returns to the same place in the cohort", async () => {
    const server = await crowdedServer();
    const page = await open((await server.fail(await server.start("v2"))).url, size);
    await expect.poll(() => page.getByText("Score distributions").count()).toBe(1);
    const link = table(page, "Cohort").getByRole("link").last();
    await link.scrollIntoViewIfNeeded();
    const place = await page.evaluate(() => scrollY);
    await link.click();
    await heading(page, "Interaction");
    await page.goBack();
    await link.waitFor();
    expect(place).toBeGreaterThan(500);
    await expect.poll(() => page.evaluate(() => scrollY)).toBe(place);
  });

  it("a rollout that is starting says what it waits for, and then that it never became ready", async () => {
    const note = "Waiting for the pods of v2: 0 of 2 ready.";
    const target = {
      report: ({ name, desired }) =>
        name === "support" && desired.canary ? { kind: "pending", note } : { kind: "applied" },
    };
    const server = await crowdedServer({}, { target });
    const page = await open((await server.start("v2")).url, size);
    await heading(page, "v2 is getting ready for its first step.");
    await verdict(page).getByText(note).waitFor();
    await verdict(page).getByText("No user is on v2.").waitFor();

    server.clock.skip("1h");
    await heading(page, "v2 never became ready, and had no traffic.");
    await verdict(page).getByText(note).waitFor();
    await keepPicture(page, `not-ready-${look}`);
  });

  it("a rollback whose route could not be written does not say that users are safe", async () => {
    const note = "The HTTPRoute support could not be written: 403 Forbidden.";
    let report = { kind: "applied" };
    const server = await crowdedServer(
      {},
      { target: { report: ({ name }) => (name === "support" ? report : { kind: "applied" }) } },
    );
    const rollout = await server.start("v2");
    report = { kind: "pending", note };
    await server.fail(rollout);

    const page = await open(server.url, size);
    await needsPerson(page).getByText(note).waitFor();
    await needsPerson(page).getByRole("link", { name: "support" }).click();
    await verdict(page).getByText(note).waitFor();
    expect(await verdict(page).innerText()).not.toContain("No user is on v2");
    await keepPicture(page, `unwritten-${look}`);
  });

  it("a frozen rollout says who froze it and why, and offers no way up", async () => {
    const server = await crowdedServer();
    const page = await open((await server.start("v2")).url, size);
    await server.post("/v1/freeze", { note: "Black Friday" });
    await heading(page, "v2 is frozen at 10%.");
    await page.getByText("Black Friday").first().waitFor();
    expect(await verdict(page).getByRole("button").allInnerTexts()).toEqual(["Pause", "Abort"]);
    expect(await alert(page, "").count()).toBe(0);
    await keepPicture(page, `frozen-${look}`);
  });
});
