import { createHmac } from "node:crypto";
import { describe, expect, it } from "vitest";
import { feishuSignature } from "../../../src/integrations/chat/destinations/feishu.ts";
import { apiAt } from "../../support/api.ts";
import { cli } from "../../support/cli.ts";
import { scratchFile } from "../../support/files.ts";
import { localServer } from "../../support/http.ts";
import { testServer } from "../../support/server.ts";
import { fakeSlack, fakeSlackBot } from "../../support/slack.ts";

const HOSTILE = '@everyone <at user_id="all"> <@123> [a](https://evil.example) **b**';

/** A receiver whose `check` gives the service's refusal of a request, if it has one. Answers in `script` come first. */
async function receiver(check, success) {
  const own = { received: [], script: [], requests: 0 };
  const { url } = await localServer((request, text) => {
    own.requests++;
    const refusal = own.script.shift() ?? check(JSON.parse(text), request, text);
    if (!refusal) own.received.push({ ...JSON.parse(text), headers: request.headers });
    return refusal || success;
  });
  return Object.assign(own, { url });
}

async function abortHostile(destination) {
  const server = await testServer({ chat: [destination] });
  const rollout = await server.start(HOSTILE, {
    source: { commit: "1", title: "字".repeat(500), url: "https://git.example/a_(b)" },
  });
  await server.act(rollout, "abort", "字".repeat(1000));
  await server.delivered();
  return { server, rollout };
}

it("each destination gets its own agents and events", async () => {
  const [all, billing, ends] = [await fakeSlack(), await fakeSlack(), await fakeSlack()];
  const server = await testServer({
    chat: [
      all.config,
      { ...billing.config, agents: ["billing-*"] },
      { ...ends.config, events: ["promoted"] },
    ],
  });
  const other = apiAt(server.url, { agent: "billing-bot" });
  await other.act(await other.start("v2"), "abort");
  await server.act(await server.start("v2"), "promote", "why");
  await server.delivered();
  const agentsIn = (slack) => slack.texts().map((text) => text.split(":")[0]);
  expect([all, billing, ends].map(agentsIn)).toEqual([
    ["billing-bot", "support"],
    ["billing-bot"],
    ["support"],
  ]);
});

describe("a Slack bot", () => {
  it("keeps one thread for each rollout, and shows only rollbacks in the channel", async () => {
    const slack = await fakeSlackBot();
    const server = await testServer({ chat: [slack.config] });
    const rollout = await server.start("v2");
    await server.pass(rollout);
    await server.act(rollout, "abort");
    await server.start("v3");
    await server.delivered();
    const [{ ts }] = slack.messages;
    expect(slack.messages.map((message) => [message.thread_ts, message.reply_broadcast])).toEqual([
      [undefined, undefined],
      [ts, false],
      [ts, true],
      [undefined, undefined],
    ]);
  });

  it("does not take a refusal with the status 200 for a success", async () => {
    const { server, rollout } = await abortHostile({ ...(await fakeSlackBot()).config, channel: "gone" });
    expect((await server.rollout(rollout)).deliveries[1]).toMatchObject({
      state: "failed",
      error: "Slack answered channel_not_found",
    });
  });
});

describe("Feishu", () => {
  const bot = () =>
    receiver(
      ({ timestamp, sign }, _, text) => {
        if (sign !== createHmac("sha256", `${timestamp}\ndemo`).update("").digest("base64"))
          return { body: { code: 19021 } };
        return Buffer.byteLength(text) > 20_000 && { body: { code: 9499 } };
      },
      { body: { code: 0 } },
    );

  it("signs as the reference says", () => {
    expect(feishuSignature("1599360473", "demo")).toBe("l1N0gAcBjdwBvGm1xMjOF0XSyaLRpR7tuO5dHfhAYc8=");
  });

  it("gets a signed post that pings nobody, after a rate limit", async () => {
    const feishu = await bot();
    feishu.script.push({ body: { code: 11232 } });
    await abortHostile({ kind: "feishu", url: feishu.url, secret: "demo" });
    expect(feishu.received).toHaveLength(1);
    expect(JSON.stringify(feishu.received[0].content)).toMatch(/rolled back/);
    expect(JSON.stringify(feishu.received[0].content)).not.toMatch(/<at/);
  });

  it.each([
    ["too many request", "done"],
    ["Bad Request", "failed"],
  ])("takes a 400 with the code 9499 and %j as %s in the end", async (msg, state) => {
    const feishu = await bot();
    feishu.script.push({ status: 400, body: { code: 9499, msg } });
    const { server, rollout } = await abortHostile({ kind: "feishu", url: feishu.url, secret: "demo" });
    expect((await server.rollout(rollout)).deliveries).toMatchObject([{ state }]);
  });

  it("says that the secret is wrong", async () => {
    const { server, rollout } = await abortHostile({
      kind: "feishu",
      url: (await bot()).url,
      secret: "other",
    });
    expect((await server.rollout(rollout)).deliveries).toMatchObject([
      { state: "failed", error: expect.stringContaining("the secret") },
    ]);
  });
});

describe("Discord", () => {
  const hook = () =>
    receiver(
      ({ content, embeds }, { url }) =>
        (!url.endsWith("?wait=true") ||
          content.length > 2000 ||
          embeds.some(({ description }) => !description.trim() || description.length > 4096)) && {
          status: 400,
        },
      { body: {} },
    );

  it("gets a message that pings nobody and links nowhere else, after a rate limit", async () => {
    const discord = await hook();
    discord.script.push({ status: 429, body: { retry_after: 1.5 } });
    await abortHostile({ kind: "discord", url: discord.url });
    expect(discord.received).toMatchObject([{ allowed_mentions: { parse: [] } }]);
    expect(discord.received[0].content).not.toMatch(/@everyone|<@123|https:\/\/evil|\*\*b/);
    expect(discord.received[0].embeds[0].description).toContain("[Change](https://git.example/a_%28b%29)");
  });

  it("takes the test message of scoregate check", async () => {
    const discord = await hook();
    const config = scratchFile(
      "config.yaml",
      JSON.stringify({ chat: [{ kind: "discord", url: discord.url }] }),
    );
    expect([(await cli(["check", "--config", config])).code, discord.received.length]).toEqual([0, 1]);
  });

  it("is left alone after a 404", async () => {
    const discord = await hook();
    discord.script.push({ status: 404 });
    const { server } = await abortHostile({ kind: "discord", url: discord.url });
    await server.act(await server.start("v3"), "abort");
    await server.delivered();
    expect([discord.requests, (await server.get("/v1/jobs?state=failed")).items.length]).toEqual([1, 2]);
  });
});

it("a webhook is signed by the standard, and keeps its id across attempts", async () => {
  const key = Buffer.alloc(32, 1);
  const ids = [];
  const hook = await receiver(
    (_, { headers }, text) => {
      const signed = `${headers["webhook-id"]}.${headers["webhook-timestamp"]}.${text}`;
      if (headers["webhook-signature"] !== `v1,${createHmac("sha256", key).update(signed).digest("base64")}`)
        return { status: 410 };
      return ids.push(headers["webhook-id"]) === 1 && { status: 302, headers: { location: "/elsewhere" } };
    },
    { status: 204 },
  );
  const { rollout } = await abortHostile({
    kind: "webhook",
    url: hook.url,
    secret: `whsec_${key.toString("base64")}`,
  });
  expect(hook.received).toMatchObject([
    { type: "scoregate.rolled_back", data: { agent: "support", rolloutId: rollout.id } },
  ]);
  expect(ids).toEqual([ids[0], ids[0]]);
});

it("Teams gets a card under its size limit, in which users' words are no Markdown, mention or function", async () => {
  const isCard = ({ type, attachments }) =>
    type === "message" && attachments[0].contentType === "application/vnd.microsoft.card.adaptive";
  const teams = await receiver(
    (body, _request, text) => (!isCard(body) || Buffer.byteLength(text) > 28_000) && { status: 400 },
    { status: 202 },
  );
  teams.script.push({ status: 429, headers: { "retry-after": "1" } });
  const { server, rollout } = await abortHostile({ kind: "teams", url: teams.url });
  await server.act(await server.start("{{DATE(2017-02-14T06:00:00Z)}}"), "abort");
  await server.delivered();
  const cards = teams.received.map(({ attachments }) => attachments[0].content);
  expect(new Set(cards.flatMap(({ body }) => body.map(({ type }) => type)))).toEqual(
    new Set(["RichTextBlock"]),
  );
  expect(cards.map(({ body }) => body[0].inlines[0].text)).toEqual([
    expect.stringContaining("**b**"),
    expect.stringContaining("DATE"),
  ]);
  expect(JSON.stringify(cards)).not.toMatch(/<at|\{\{DATE/);
  expect(cards[0].actions[0]).toEqual({ type: "Action.OpenUrl", title: "Rollout", url: rollout.url });
});
