import { describe, expect, it } from "vitest";
import { repliesOf } from "../support/api.ts";
import { fakeModel } from "../support/models.ts";
import { testServer } from "../support/server.ts";
import { DRIVEN_CLIENTS, proxyTo } from "./driven.ts";

const breaksOnOdd = ({ body }) => body.includes("odd") && { status: 500 };
const odd = (number) => ({ id: `odd-${number}`, variant: "v2" });

describe.each(DRIVEN_CLIENTS)("the %s client", (_, open) => {
  async function behindProxy(interfere, settings) {
    const server = await testServer(settings);
    const rollout = await server.start("v2");
    const proxy = await proxyTo(server, interfere);
    const client = open(proxy.url);
    await client.ready();
    const stored = async () => (await server.get(`/v1/rollouts/${rollout.id}/cohort?limit=1000`)).items;
    return { client, proxy, stored };
  }

  it("drops only the records on which the server keeps answering 500", async () => {
    const { client, stored } = await behindProxy(breaksOnOdd);
    await client.report([odd(1), odd(2), ...repliesOf("v2", 300), odd(3), ...repliesOf("v2", 300), odd(4)]);
    await client.report(repliesOf("v2", 1));
    expect([await client.flush(), await client.flush()]).toEqual([false, true]);
    expect(await stored()).toHaveLength(601);
    expect((await client.errors()).filter((error) => error.includes("a record was dropped"))).toHaveLength(4);
  });

  it("gets past a whole batch of them", async () => {
    const { client, stored } = await behindProxy(breaksOnOdd);
    const huge = (number) => ({ ...odd(number), model: "x".repeat(600_000) });
    await client.report([huge(1), huge(2), ...repliesOf("v2", 3)]);
    expect([await client.flush(), await client.flush()]).toEqual([false, true]);
    expect(await stored()).toHaveLength(3);
  });

  it("keeps a lone one until another shows that the server works, and sends scores meanwhile", async () => {
    const { client, proxy, stored } = await behindProxy(breaksOnOdd);
    await client.report([odd(1)]);
    await expect.poll(() => proxy.postsTo("interactions").length).toBeGreaterThan(3);
    await client.score(["elsewhere"]);
    await expect.poll(() => proxy.postsTo("scores")).toHaveLength(1);
    expect((await client.errors()).join()).not.toContain("dropped");

    await client.report(repliesOf("v2", 1));
    expect([await client.flush(), await client.flush()]).toEqual([false, true]);
    expect(await stored()).toHaveLength(1);
  });

  it("keeps a reply whose transcript is what the server breaks on", async () => {
    const settings = { judge: { panel: [(await fakeModel("openai")).config] } };
    const { client, stored } = await behindProxy(breaksOnOdd, settings);
    const transcript = [{ role: "user", content: "odd" }];
    await client.report(repliesOf("v2", 5, (index) => (index === 2 ? { transcript } : {})));
    expect(await client.flush()).toBe(false);
    expect(await stored()).toHaveLength(5);
  });

  // Each says what the nth request is answered, if not by the server.
  it.each([
    ["an outage of 500s", (nth) => nth <= 10 && 500],
    ["an outage of 500s, 502s and 503s", (nth) => nth <= 7 && [503, 500, 502][nth % 3]],
    ["an outage that lets one request through", (nth) => nth <= 16 && nth !== 2 && 500],
    ["a broken replica that gets every other request", (nth) => nth % 2 === 1 && 500],
  ])("loses nothing in %s", async (_, statusOf) => {
    let requests = 0;
    const { client, stored } = await behindProxy(() => {
      const status = statusOf(++requests);
      return status && { status };
    });
    await client.report(repliesOf("v2", 40));
    expect(await client.flush()).toBe(true);
    expect(await stored()).toHaveLength(40);
  });
});
