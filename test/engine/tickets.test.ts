import { expect, it, onTestFinished } from "vitest";
import { ticketData } from "../../src/core/report/ticket/rollback-schema.ts";
import { openStore } from "../../src/store/store.ts";
import { repliesOf, scoresOf } from "../support/api.ts";
import { silent } from "../support/database.ts";
import { testServer } from "../support/server.ts";
import { fakeSlack } from "../support/slack.ts";

const blockOf = ({ body }) => ticketData.parse(JSON.parse(/^```json\n(.*)\n```$/ms.exec(body)[1]));

it("without Linear the ticket is stored, with what got worse, the worst ids and a link to the cohort", async () => {
  const server = await testServer();
  const erring = (variant, message) =>
    repliesOf(variant, 2, () => ({ errors: [{ type: "ToolError", message }] }));
  await server.interactions(erring("v1", "an old fault"));
  server.clock.skip("1s");
  const source = {
    url: "https://git.example/pull/7",
    commit: "8d41e07",
    title: "Shorter prompt",
    author: "release-bot",
  };
  const rollout = await server.start("v2", { source });
  await server.interactions([...erring("v2", "an old fault"), ...erring("v2", "a new fault").slice(1)]);
  const worst = scoresOf("v2", [1], 100, { category: "research", issues: ["hallucination"] });
  await server.scores([
    ...scoresOf("v1", [3, 4], 100, { category: "research" }),
    ...scoresOf("v1", [3], 100, { category: "coding", issues: ["incomplete"] }),
    ...scoresOf("v2", [4], 100, { category: "coding" }),
    ...worst,
  ]);

  const { ticket } = await server.until(rollout, { phase: "aborted", ticket: { url: null } });
  expect(ticket.title).toBe("support: v2 rolled back, scores dropped by 0.75");
  expect(blockOf(ticket)).toEqual(ticket.data);
  expect(ticket.data).toMatchObject({
    schema: "scoregate.ticket/v1",
    verdict: { code: "score-drop", step: 1, weight: 10, drop: 0.75, maxDrop: 0.15 },
    baseline: { variant: "v1", mean: 3.25, interactions: 200 },
    source,
    categories: [{ name: "research", drop: 2.5 }],
    issues: [{ name: "hallucination", baseline: { share: 0 }, canary: { share: 0.5 } }],
  });
  expect(ticket.data.errorClusters.filter(({ type }) => type === "ToolError")).toMatchObject([
    { isNew: false, subjects: { canary: 2 } },
    { isNew: true, subjects: { canary: 1 } },
  ]);
  expect(ticket.data.worstInteractions.map(({ score }) => score)).toEqual(new Array(10).fill(1));
  expect(worst.map(({ interactionId }) => interactionId)).toContain(ticket.data.worstInteractions[0].id);
  expect((await fetch(ticket.data.links.cohort)).status).toBe(200);
});

it("users' text stays text in the ticket, and reads back unchanged from its JSON", async () => {
  const server = await testServer();
  const hostile =
    "``` [x](https://evil.example) | @all https://linear.app/acme/profiles/boss <img src=x> +++";
  const rollout = await server.fail(
    await server.start(hostile, { source: { title: `${hostile}\n# Heading` } }),
  );

  const [prose] = rollout.ticket.body.split("## Data");
  expect(prose).not.toMatch(/(?<!\\)`|(?<!\\)\[x|(?<!\\)<img|@all|https:\/\/evil|^# /m);
  expect(rollout.ticket.body).not.toContain("linear.app/");
  expect(blockOf(rollout.ticket).canary.variant).toBe(hostile);
});

it.each([false, true])(
  "subjects, raw errors and secrets stay home, with shareErrorText %s",
  async (shareErrorText) => {
    const slack = await fakeSlack();
    const tokens = [{ name: "ci", role: "operator", token: "token-secret" }];
    const server = await testServer({ chat: [slack.config], tokens, shareErrorText });
    const rollout = await server.start("v2");
    await server.get(`${server.base}/assignment?subject=private-user`);
    const error = {
      type: "LookupError: private words",
      message: 'no diagnosis for "private name"',
      stack: "private stack",
    };
    await server.scores(scoresOf("v2", [1], 1, { issues: ["private remark ".repeat(9)] }));
    await server.interactions(
      repliesOf("v2", 9, (index) => ({ subject: `private-${index}`, errors: [error] })),
    );
    const { ticket } = await server.until(rollout, { phase: "aborted" });
    await server.delivered();

    const outgoing = JSON.stringify([ticket, slack.messages, server.logs, await server.get("/metrics")]);
    expect(outgoing).not.toMatch(/private|token-secret|hook-secret/);
    expect(outgoing.includes("no diagnosis for")).toBe(shareErrorText);
  },
);

it("a rollback stands although its ticket cannot be worded, and the ticket comes once it can", async () => {
  const server = await testServer();
  const rollout = await server.start("v2", { policy: {} });
  await server.scores(scoresOf("v2", [1], 1, { interactionId: "damaged" }));
  const store = await openStore(server.database, silent);
  onTestFinished(() => store.close());
  const row = (db) => db.updateTable("interactions").where("id", "=", "damaged");
  const { content } = await store.read((db) =>
    db.selectFrom("interactions").select("content").executeTakeFirst(),
  );
  await store.write((db) => row(db).set({ content: "not JSON" }).execute());

  expect(await server.fail(rollout)).toMatchObject({ reason: { code: "score-drop" }, ticket: null });
  expect((await server.split()).canary).toBeNull();

  await store.write((db) => row(db).set({ content }).execute());
  expect((await server.rollout(rollout)).ticket.data.worstInteractions[0].id).toBe("damaged");
});
