import { describe, expect, it } from "vitest";
import { apiAt, QUICK, repliesOf, scoresOf } from "../support/api.ts";
import {
  alert,
  ask,
  heading,
  keepPicture,
  SIZES,
  table,
  textsOutOfSight,
  useBrowser,
} from "../support/browser.ts";
import { localServer } from "../support/http.ts";
import { fakeLinear } from "../support/linear.ts";
import { testServer } from "../support/server.ts";
import { fakeSlack } from "../support/slack.ts";
import { awaitingApproval, regressed } from "../support/trouble.ts";

const open = useBrowser();
const card = (page, name) => page.getByRole("region", { name, exact: true });

describe.each(Object.entries(SIZES))("on a %s", (look, size) => {
  it("what blocks on a person comes before 54 rollbacks, and stays until it is dealt with", async () => {
    const server = await testServer();
    const agent = (name) => apiAt(server.url, { agent: name });
    await regressed(agent("fallen"), server.clock);
    await awaitingApproval(agent("drafts"));
    await server.act(await agent("planner").start("v2"), "pause", "Launch day");
    await agent("floored").start("v2");
    await agent("floored").scores(scoresOf("v2", [0, 1], 60));
    const errors = [{ type: "ToolError", message: "404" }];
    for (let index = 0; index < 54; index++) {
      const api = agent(`bad-${index}`);
      const rollout = await api.start("v2");
      await api.interactions([...repliesOf("v1", 400), ...repliesOf("v2", 40, () => ({ errors }))]);
      await api.until(rollout, { phase: "aborted" });
    }

    const page = await open(server.url, size);
    const listed = () => card(page, "Needs a person").getByRole("link").allInnerTexts();
    const blocking = ["fallen", "drafts", "floored", "planner"];
    await expect.poll(async () => (await listed()).slice(0, 5)).toEqual([...blocking, "bad-53"]);
    await keepPicture(page, `needs-a-person-${look}`);
    await page.getByRole("link", { name: "Show them" }).click();
    await expect.poll(listed).toHaveLength(58);

    server.clock.skip("2d");
    await expect.poll(listed).toEqual(blocking);
    await card(page, "Needs a person").getByRole("link", { name: "fallen" }).click();
    await (await ask(page, "Keep", "The provider was down")).confirm();
    await heading(page, "v2 was kept");
    await page.getByRole("link", { name: "Overview" }).click();
    await expect.poll(listed).toEqual(blocking.slice(1));
  }, 120_000);

  it("Promote is refused if a guardrail has tripped since it opened, and then says so and keeps the note", async () => {
    const server = await testServer();
    const rollout = await server.start("v2", { policy: { ...QUICK, steps: [50, 50] } });
    const page = await open(rollout.url, size);
    const promote = await ask(page, "Promote", "The launch cannot wait");
    await server.interactions([
      ...repliesOf("v1", 200, (index) => ({ latencyMs: 500 + index })),
      ...repliesOf("v2", 200, (index) => ({ latencyMs: 3 * (500 + index) })),
    ]);
    await server.until(rollout, { phase: "paused" });
    await promote.confirm();
    await alert(page, "A guardrail has tripped: latencyMs").waitFor();
    expect(await server.rollout(rollout)).toMatchObject({ phase: "paused" });
    await page.getByRole("button", { name: "Show what it would do now" }).waitFor();
    await keepPicture(page, `promote-refused-${look}`);

    await page.getByRole("button", { name: "Show what it would do now" }).click();
    expect(await page.getByRole("dialog").innerText()).toContain("A guardrail has tripped");
    await promote.confirm();
    await heading(page, "v2 was promoted by hand.");
    expect((await server.decisions(rollout)).at(-1).note).toBe("The launch cannot wait");
  });

  it("a dialog that the gate overtakes stays, with its note", async () => {
    const server = await testServer();
    const rollout = await server.start("v2");
    const page = await open(rollout.url, size);
    await ask(page, "Abort", "Users complain of the tone");
    await server.fail(rollout);
    await page.getByRole("dialog").getByText("can no longer be done. v2 rolled back at 10%").waitFor();
    expect(await page.getByLabel("Note").inputValue()).toBe("Users complain of the tone");
    await keepPicture(page, `overtaken-${look}`);
  });

  it("deliveries that wait after an outage of Linear and Slack can be sent at once", async () => {
    const [linear, slack] = [await fakeLinear(), await fakeSlack()];
    linear.intercept = () => ({ status: 503 });
    slack.script = Array(100).fill({ status: 503 });
    const server = await testServer({ linear: linear.config, chat: [slack.config] });
    await server.fail(await server.start("v2"));
    const secondsToNextAttempt = async () => {
      const { items } = await server.get("/v1/jobs?state=pending");
      const waits = items.map(({ nextAttemptAt }) => (Date.parse(nextAttemptAt) - server.clock.now()) / 1000);
      if (Math.min(...waits) <= 40) server.clock.skip("10s");
      return Math.min(...waits);
    };
    await expect.poll(secondsToNextAttempt).toBeGreaterThan(40);
    linear.intercept = (_query, run) => run();
    slack.script = [];

    const page = await open(server.url, size);
    await page.getByRole("navigation").getByRole("link", { name: "Deliveries" }).click();
    await heading(page, "Stuck deliveries");
    await page.getByRole("button", { name: "Send now" }).nth(1).waitFor();
    expect(await textsOutOfSight(page)).toEqual([]);
    await keepPicture(page, `waiting-deliveries-${look}`);
    await page.getByRole("button", { name: "Send all now" }).click();
    await expect.poll(() => [linear.issues.length, slack.messages.length]).toEqual([1, 1]);
  });

  it("after a 410, Send again calls the webhook, and the rest can be dismissed", async () => {
    const hook = { status: 410, calls: 0 };
    const { url } = await localServer(() => {
      hook.calls++;
      return { status: hook.status };
    });
    const secret = `whsec_${Buffer.alloc(32, 1).toString("base64")}`;
    const server = await testServer({ chat: [{ kind: "webhook", url, secret }] });
    for (const variant of ["v2", "v3", "v4", "v5"]) await server.act(await server.start(variant), "abort");
    await server.delivered();
    hook.status = 200;

    const page = await open(`${server.url}/#/deliveries`, size);
    const rows = table(page, "Deliveries").locator("tbody tr");
    await rows.filter({ hasText: "v2" }).getByRole("button", { name: "Send again" }).click();
    await expect.poll(async () => [hook.calls, await rows.count()]).toEqual([2, 3]);
    await rows.filter({ hasText: "v3" }).getByRole("button", { name: "Dismiss" }).click();
    await expect.poll(() => rows.count()).toBe(2);
    await page.getByRole("button", { name: "Dismiss all failed deliveries" }).click();
    await page.getByRole("dialog").getByRole("button", { name: "Dismiss" }).click();
    await page.getByText("None. An alert").waitFor();
    await page.getByLabel("State").selectOption("dismissed");
    await expect.poll(() => rows.count()).toBe(3);
    expect(hook.calls).toBe(2);
  });

  it("agents are frozen, unfrozen and reverted from the Overview and from their own page", async () => {
    const server = await testServer();
    const promote = async (id) => server.act(await server.start(id), "promote", "why");
    const agent = () => server.get(server.base);
    await promote("v2");
    const page = await open(server.url, size);
    const freezeAll = await ask(page, "Freeze all agents", "Black Friday");
    await page.getByLabel("For how long").selectOption("Three days");
    await keepPicture(page, `freeze-${look}`);
    await freezeAll.confirm();
    await expect.poll(agent).toMatchObject({ freeze: { isOwn: false, until: expect.any(String) } });
    await (await ask(page, "Unfreeze all agents")).confirm();
    await expect.poll(agent).toMatchObject({ freeze: null });

    for (const [path, baseline] of [
      ["/", "v2"],
      ["/agents/support", "v3"],
    ]) {
      if (baseline === "v3") await promote("v3");
      await page.goto(`${server.url}/#${path}`);
      await (await ask(page, "Freeze support", "An incident")).confirm();
      await expect.poll(agent).toMatchObject({ freeze: { isOwn: true, note: "An incident" } });
      await (await ask(page, "Unfreeze support")).confirm();
      await (await ask(page, `Revert ${baseline}`)).confirm();
      await expect.poll(agent).toMatchObject({ freeze: null, baseline: { id: "v1" } });
    }
  });

  it("a rollout leads to its audit log, which is searched by words and by dates", async () => {
    const server = await testServer();
    await server.act(await server.start("v2"), "abort", "Größe stimmt nicht");
    server.clock.skip("3d");
    const rollout = await server.start("v3");
    const page = await open(rollout.url, { ...size, timezoneId: "UTC" });
    const actions = () => table(page, "Audit").locator(".badge").allInnerTexts();
    await page.getByRole("link", { name: "Its audit log" }).click();
    await expect.poll(actions).toEqual(["start"]);
    await page.getByRole("link", { name: "Show all, not only" }).click();
    await expect.poll(actions).toEqual(["start", "abort", "start"]);

    await page.getByLabel("Search").fill("nicht GRÖßE");
    await expect.poll(actions).toEqual(["abort"]);
    await page.getByLabel("Search").fill("");
    const [last, , first] = (await server.get("/v1/audit")).items.map(({ at }) => at.slice(0, 10));
    await page.getByLabel("From").fill(last);
    await expect.poll(actions).toEqual(["start"]);
    await page.getByLabel("From").fill(first);
    await page.getByLabel("To", { exact: true }).fill(first);
    await expect.poll(actions).toEqual(["abort", "start"]);
    expect(await textsOutOfSight(page)).toEqual([]);
    await keepPicture(page, `audit-search-${look}`);
  });
});
