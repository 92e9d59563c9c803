import { describe, expect, it, onTestFinished } from "vitest";
import { alert, heading, keepPicture, SIZES, signIn, useBrowser } from "../support/browser.ts";
import { startPostgres } from "../support/postgres.ts";
import { cuttingProxy } from "../support/proxy.ts";
import { crowdedServer } from "./fleet.ts";

const open = useBrowser();

describe.each(Object.entries(SIZES))("on a %s", (look, size) => {
  it("a page whose database has stopped says so wherever it is scrolled, and its clock stops", async () => {
    const postgres = await startPostgres();
    onTestFinished(postgres.remove);
    const server = await crowdedServer({ database: postgres.url });
    const rollout = await server.start("v2");
    const page = await open(rollout.url, size);
    await page.getByRole("heading", { name: /cohort/i }).scrollIntoViewIfNeeded();
    await page.evaluate(() => scrollTo(0, document.body.scrollHeight));

    postgres.halt();
    const warning = alert(page, "This page is out of date");
    await warning.waitFor();
    expect([(await warning.boundingBox()).y, await page.evaluate(() => scrollY > 0)]).toEqual([0, true]);
    expect((await page.locator("time").allInnerTexts()).join()).not.toMatch(/ago|just now|in \d/);
    await keepPicture(page, `stale-${look}`);

    postgres.start();
    await expect.poll(async () => (await server.call("GET", "/readyz")).status).toBe(200);
    await server.act(rollout, "abort");
    await heading(page, "v2 was rolled back by hand.");
    await warning.waitFor({ state: "detached" });
  });

  it("an answer that is cut midway makes the page stale, and then it recovers", async () => {
    const server = await crowdedServer();
    const proxy = await cuttingProxy(server.url);
    const page = await open(proxy.url, size);
    await page.getByRole("link", { name: "Next page" }).nth(1).waitFor();
    proxy.cuts = () => true;
    await alert(page, "The server's answer was cut short.").waitFor();
    await page.getByRole("link", { name: "west-100" }).first().waitFor();
    proxy.cuts = () => false;
    await alert(page, "out of date").waitFor({ state: "detached" });
  });

  it("a card that cannot be drawn leaves the others, and comes back", async () => {
    const server = await crowdedServer();
    const page = await open(server.url, size);
    await page.route(/v1\/(agents|judges)/, (route) => route.fulfill({ json: {} }));
    await expect.poll(() => alert(page, "This part cannot be shown").count()).toBe(2);
    await page.getByRole("region", { name: "History table" }).waitFor();
    await page.unrouteAll();
    await expect.poll(() => alert(page, "").count()).toBe(0);
  });

  it("a page whose server hangs says so", async () => {
    const server = await crowdedServer();
    const page = await open((await server.start("v2")).url, size);
    await heading(page, "v2 is being tested");
    await page.route("**/v1/**", () => {});
    await alert(page, "The server has not answered.").waitFor();
  });

  it("what a narrowed token no longer reaches goes from the page", async () => {
    const tokens = [{ name: "on-call", role: "operator", token: "operator-secret" }];
    const server = await crowdedServer({ tokens });
    const page = await open((await server.start("secret-variant")).url, size);
    await signIn(page, "operator-secret");
    await heading(page, "secret-variant is being tested");

    await server.reload({ tokens: [{ ...tokens[0], agents: ["customer-*"] }] });
    await alert(page, "does not reach this agent").waitFor();
    expect((await page.title()) + (await page.locator("body").innerText())).not.toMatch(
      /secret-variant|support/,
    );
  });
});
