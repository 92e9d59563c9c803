import { describe, expect, it } from "vitest";
import { assign } from "../../src/core/decide/split/split.ts";
import { repliesOf } from "../support/api.ts";
import { freePort } from "../support/port.ts";
import { testServer } from "../support/server.ts";
import { totalsOf } from "../support/totals.ts";
import { DRIVEN_CLIENTS, proxyTo } from "./driven.ts";
import { python } from "./python.ts";

const SUBJECTS = Array.from({ length: 100 }, (_, index) => `user-${index}`);
const POLICY = { steps: [20, 80], step: { minDuration: "0s" } };

const countsOf = (arms) => ["baseline", "canary"].map((arm) => arms.filter((one) => one === arm).length);

async function withRollout(settings) {
  const server = await testServer(settings);
  const rollout = await server.start("v2", { policy: POLICY });
  const assigned = async () => {
    const { arms } = await totalsOf(server, rollout);
    return [arms.baseline.assigned, arms.canary.assigned];
  };
  return { server, rollout, assigned };
}

describe.each(DRIVEN_CLIENTS)("the %s client's counts of assignments", (_, open) => {
  const opened = async (url) => {
    const client = open(url);
    await client.ready();
    return client;
  };

  it("arrive in the background, on flush and on close, and add up over clients and a restart", async () => {
    const { server, assigned } = await withRollout({ port: await freePort() });
    const [one, two] = [await opened(server.url), await opened(server.url)];
    const arms = await one.assign(SUBJECTS);
    await expect.poll(assigned).toEqual(countsOf(arms));

    arms.push(...(await two.assign(SUBJECTS)));
    await two.flush();
    expect(await assigned()).toEqual(countsOf(arms));

    await server.restart();
    await one.ready();
    arms.push(...(await one.assign(SUBJECTS.slice(0, 30))));
    expect(await one.close()).toBe(true);
    expect(await assigned()).toEqual(countsOf(arms));
  });

  it("start again with each step", async () => {
    const { server, rollout, assigned } = await withRollout();
    const client = await opened(server.url);
    const early = await client.assign(SUBJECTS);
    await client.flush();
    await server.pass(rollout);
    const split = await server.split();
    const moved = SUBJECTS.find((subject, index) => assign(split, subject).arm !== early[index]);
    await expect.poll(() => client.assign([moved])).toEqual(["canary"]);

    const arms = ["canary", ...(await client.assign(SUBJECTS))];
    await client.flush();
    expect(await assigned()).toEqual(countsOf(arms));
  });

  it("count once when their answer is lost, and are sent only when they have changed", async () => {
    const { server, assigned } = await withRollout();
    let answers = 0;
    const proxy = await proxyTo(server, async ({ body }) => {
      if (++answers > 1) return null;
      await server.post(`${server.base}/assignments`, body);
      return "drop";
    });
    const client = await opened(proxy.url);
    const arms = await client.assign(SUBJECTS);
    for (let flushes = 0; flushes < 10; flushes++) expect(await client.flush()).toBe(true);
    // A send in the background may cross with a flush.
    expect([2, 3, 4]).toContain(proxy.postsTo("assignments").length);
    expect(await assigned()).toEqual(countsOf(arms));
  });

  it("do not run ahead of the replies that were reported before them", async () => {
    const { server, assigned } = await withRollout();
    let isBlocked = true;
    const proxy = await proxyTo(
      server,
      ({ route }) => route === "interactions" && isBlocked && { status: 503 },
    );
    const client = await opened(proxy.url);
    await client.report(repliesOf("v1", 100));
    const arms = await client.assign(SUBJECTS);
    expect(await client.flush(0.3)).toBe(false);
    expect(proxy.postsTo("assignments")).toEqual([]);
    isBlocked = false;
    await expect.poll(assigned).toEqual(countsOf(arms));
  });

  it.each([
    [404, false],
    [403, false],
    [500, true],
  ])("do not fail a flush when they are answered with %i", async (status, isFault) => {
    const { server } = await withRollout();
    const proxy = await proxyTo(server, ({ route }) => route === "assignments" && { status });
    const client = await opened(proxy.url);
    await client.assign(SUBJECTS);
    await client.report(repliesOf("v1", 3));
    expect(await client.flush()).toBe(true);
    expect(proxy.postsTo("assignments")).not.toEqual([]);
    expect((await client.errors()).length > 0).toBe(isFault);
  });

  it("keep no record from being sent when their route hangs", async () => {
    const { server, rollout } = await withRollout();
    const proxy = await proxyTo(server, ({ route }) => route === "assignments" && new Promise(() => {}));
    const client = await opened(proxy.url);
    await client.assign(SUBJECTS);
    await expect.poll(() => proxy.postsTo("assignments")).toHaveLength(1);
    await client.report(repliesOf("v1", 3));
    await expect.poll(() => totalsOf(server, rollout)).toMatchObject({ arms: { baseline: { reported: 3 } } });
    // The first has not timed out yet.
    expect(await client.errors()).toEqual([]);
  });

  it("are not kept while no canary is served", async () => {
    const { server, rollout } = await withRollout();
    await server.act(rollout, "abort");
    const proxy = await proxyTo(server, () => null);
    const client = await opened(proxy.url);
    await client.assign(SUBJECTS);
    await client.close();
    expect(proxy.postsTo("assignments")).toEqual([]);
  });
});

it("a forked Python child is a new sender with no counts, and threads lose none", async () => {
  const { server, assigned } = await withRollout();
  const script = `
import threading, warnings; warnings.simplefilter("ignore")
gate.ready()
threads = [threading.Thread(target=lambda: list(map(gate.assign, subjects))) for _ in range(4)]
for thread in threads: thread.start()
for thread in threads: thread.join()
child = os.fork()
for subject in subjects[:7 if child else 50]: gate.assign(subject)
if child: os.waitpid(child, 0)
print(json.dumps(errors))`;
  expect(await python(script, server.url).output()).toEqual([]);
  const [baseline, canary] = await assigned();
  expect(baseline + canary).toBe(4 * 300 + 7 + 50);
});
