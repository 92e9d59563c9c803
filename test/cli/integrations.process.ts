import { readFileSync } from "node:fs";
import { expect, it } from "vitest";
import { cli } from "../support/cli.ts";
import { scratchFile } from "../support/files.ts";
import { fakeGithub } from "../support/github.ts";
import { fakeLinear } from "../support/linear.ts";
import { testServer } from "../support/server.ts";
import { fakeSlack, fakeSlackBot } from "../support/slack.ts";

const SHA = "a".repeat(40);

it.each([
  [
    { head_commit: { message: "Shorter prompt (#12)\n\nMore." } },
    { url: "https://github.com/acme/agents/pull/12", title: "Shorter prompt (#12)" },
  ],
  [
    { head_commit: { message: "Merge pull request #7 from a/b\n\nNew tool" } },
    { url: "https://github.com/acme/agents/pull/7", title: "New tool" },
  ],
  [
    { pull_request: { number: 3, title: "Fix", merged: true, merge_commit_sha: "b".repeat(40) } },
    { commit: "b".repeat(40), title: "Fix" },
  ],
  [
    {
      workflow_run: {
        head_sha: "c".repeat(40),
        head_commit: { message: "New model (#9)" },
        actor: { login: "merge-bot" },
      },
    },
    { commit: "c".repeat(40), url: "https://github.com/acme/agents/pull/9", author: "merge-bot" },
  ],
  [{ pull_request: { number: 4, title: "Open", head: { sha: "d".repeat(40) } } }, { commit: "d".repeat(40) }],
  [{}, { url: `https://github.com/acme/agents/commit/${SHA}`, commit: SHA, author: "release-bot" }],
])("in GitHub Actions, start picks up the source and writes a job summary (%#)", async (event, source) => {
  const server = await testServer();
  const env = {
    SCOREGATE_URL: server.url,
    GITHUB_SHA: SHA,
    GITHUB_REPOSITORY: "acme/agents",
    GITHUB_ACTOR: "release-bot",
    GITHUB_EVENT_PATH: scratchFile("event.json", JSON.stringify(event)),
    GITHUB_STEP_SUMMARY: scratchFile("summary.md", "Earlier step\n"),
  };
  const rollout = JSON.parse(
    (await cli(["start", "support", "v2", "--baseline", "v1", "--json"], { env })).stdout,
  );
  expect(rollout.source).toMatchObject(source);
  expect(readFileSync(env.GITHUB_STEP_SUMMARY, "utf8")).toMatch(
    new RegExp(`^Earlier step\n### Scoregate: support is testing.*${rollout.id}`, "s"),
  );
});

it("check tries everything that the config names, and says which part is wrong", async () => {
  const [linear, slack, bot, github] = [
    await fakeLinear(),
    await fakeSlack(),
    await fakeSlackBot(),
    await fakeGithub(),
  ];
  const check = (config) => cli(["check", "--config", scratchFile("config.yaml", JSON.stringify(config))]);
  const good = { linear: linear.config, chat: [slack.config, bot.config], github: github.configFor() };

  const passed = await check(good);
  expect([passed.code, passed.stdout.match(/^ok /gm).length, slack.messages.length, linear.issues]).toEqual([
    0,
    6,
    1,
    [],
  ]);

  const failed = await check({
    database: "/no/such/folder/db",
    linear: { ...linear.config, team: "OPS" },
    chat: [slack.config, { ...bot.config, token: "xoxb-wrong" }],
    github: { ...good.github, token: "ghp_wrong" },
  });
  expect(failed.code).toBe(2);
  expect(failed.stdout).toMatch(
    /FAILED +database.*\nFAILED +linear .*OPS\nok +chat:slack .*\nFAILED +chat:slack-bot .*invalid_auth\nFAILED +github.*Bad credentials/,
  );
  expect(failed.stdout).not.toContain("wrong");
});

it.each([
  [
    (config) => ({ ...config, agents: [{ name: "a", repository: "acme/other" }] }),
    "The GitHub App is not installed",
  ],
  [
    (config) => ({ ...config, app: { id: 17, privateKey: "key.pem" } }),
    "must be the text of the App's private key",
  ],
  [(config) => ({ ...config, token: "both" }), "needs either a token or an app"],
])("check says what is wrong with a GitHub App (%#)", async (change, message) => {
  const config = scratchFile(
    "config.yaml",
    JSON.stringify({ github: change((await fakeGithub()).appConfig()) }),
  );
  const { code, stdout, stderr } = await cli(["check", "--config", config]);
  expect([code, stdout + stderr]).toEqual([2, expect.stringContaining(message)]);
});
