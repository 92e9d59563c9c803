import { expect, it } from "vitest";
import { launchCli } from "../support/cli.ts";
import { scratchFile } from "../support/files.ts";
import { freePort } from "../support/port.ts";
import { fakeSlack } from "../support/slack.ts";
import { withServer } from "./with-server.ts";

it.each([
  ["promoted", 0, (server, rollout) => server.pass(rollout, 5)],
  ["aborted", 1, (server, rollout) => server.fail(rollout)],
  ["superseded", 3, (server) => server.start("v3", { now: true })],
])("start --wait prints plain lines until the rollout is %s, and exits %i", async (phase, code, finish) => {
  const { server, options } = await withServer();
  const policy = scratchFile("policy.yaml", "step: { minDuration: 0s }");
  const waiting = launchCli(
    ["start", "support", "v2", "--baseline", "v1", "--policy", policy, "--wait"],
    options,
  );
  await expect.poll(() => waiting.stdout).toContain("waiting for more scores");
  await finish(server, (await server.get(server.base)).live);

  const result = await waiting.done;
  expect(result).toMatchObject({ code, stdout: expect.stringMatching(new RegExp(`Z ${phase} +v2 `)) });
  expect(result.stdout).not.toContain("\u001b");
});

it("wait outlasts a restart of the server, and is undecided when its time is up", async () => {
  const { server, options, run } = await withServer({ port: await freePort() });
  const rollout = await server.start("v2");
  expect((await run("wait", "support", "--timeout", "10ms")).code).toBe(3);

  const waiting = launchCli(["wait", "support"], options);
  await expect.poll(() => waiting.stdout).toContain("waiting for");
  await (await server.restart()).fail(rollout);
  expect((await waiting.done).code).toBe(1);
});

it("status prints the ticket, and jobs shows a stuck alert and sends it again", async () => {
  const slack = await fakeSlack();
  slack.script.push({ status: 403, body: "action_prohibited" });
  const { server, run } = await withServer({ chat: [slack.config] });
  await server.until(await server.fail(await server.start("v2")), { deliveries: [{ state: "failed" }] });

  expect((await run("status", "support", "--ticket")).stdout).toMatch(
    /Not sent +chat:slack failed[\s\S]*## Worst interactions/,
  );
  expect((await run("jobs")).stdout).toContain("Slack answered 403 action_prohibited");
  await run("jobs", "--retry");
  await expect.poll(() => slack.messages).toHaveLength(1);
});

it("exits 2 with the cause when there is no server, no right or no such agent", async () => {
  const { run } = await withServer();
  const failure = async (...args) => {
    const { code, stderr } = await run(...args);
    return [code, stderr];
  };
  expect(await failure("list", "--url", `http://127.0.0.1:${await freePort()}`)).toEqual([
    2,
    expect.stringContaining("ECONNREFUSED"),
  ]);
  expect(await failure("list", "--token", "wrong")).toEqual([
    2,
    expect.stringContaining("The token is not known."),
  ]);
  expect(await failure("status", "nobody")).toEqual([
    2,
    expect.stringContaining("No agent is named nobody."),
  ]);
});

it("starting a variant that was promoted once, and is no longer serving, is no success", async () => {
  const { server, run } = await withServer();
  for (const variant of ["v2", "v3"]) await server.act(await server.start(variant), "promote", "why");
  expect(await run("start", "support", "v2", "--wait")).toMatchObject({
    code: 3,
    stdout: expect.stringContaining("v3 is the baseline now"),
  });
  expect((await run("start", "support", "v3", "--wait")).code).toBe(0);
});

it("freezes, erases and removes, and the audit shows each", async () => {
  const { server, run, json } = await withServer();
  const said = async (...args) => (await run(...args)).stdout;
  await server.start("v2");
  await server.start("v3");
  await server.interactions([{ id: "r1", variant: "v2", subject: "user-7" }]);

  expect(await run("freeze", "support")).toMatchObject({
    code: 2,
    stderr: expect.stringContaining("--note"),
  });
  for (const until of ["04/01/2099", "2099-02-30", "tomorrow"])
    expect(await run("freeze", "--note", "x", "--until", until)).toMatchObject({
      code: 2,
      stderr: expect.stringContaining("--until must be"),
    });
  expect(await said("freeze", "support", "--note", "launch", "--until", "3d")).toMatch(
    /^support is frozen by ci until \S+ \("launch"\)/,
  );
  expect(await said("status", "support")).toContain("the freeze to end");
  expect(await said("unfreeze")).toContain("a freeze of their own, which stays: support");
  await run("unfreeze", "support");

  expect(await said("erase", "--subject", "user-7")).toMatch(/support +1 +0 +0/);
  expect(await run("remove", "support")).toMatchObject({
    code: 2,
    stderr: expect.stringContaining("live rollout"),
  });
  expect(await said("abort", "support")).toContain("v3, which was queued, has started.");
  await run("abort", "support");
  expect(await said("remove", "support")).toContain("support was removed");

  const actions = (await json("audit")).items.map(({ action }) => action).reverse();
  expect(actions).toEqual(["start", "start", "freeze", "unfreeze", "erase", "abort", "abort", "remove"]);
  expect(await said("audit", "support", "--action", "freeze")).toMatch(
    /ci +freeze +support +Froze support until .* Note: launch/,
  );
}, 60_000);
