import { DatabaseSync } from "@photostructure/sqlite";
import { expect, it, onTestFinished } from "vitest";
import { toIso } from "../../src/core/time/duration.ts";
import { seeded } from "../../src/offline/simulation/random.ts";
import { repliesOf } from "../support/api.ts";
import { filesHold, postgresUrl, tablesHolding } from "../support/database.ts";
import { fakeModel, transcriptOf } from "../support/models.ts";
import { testServer } from "../support/server.ts";

const ALICE = "alice@example.com";
const HER_DATA = /alice|xylophone/i;
const transcript = [{ role: "user", content: "I play the xylophone." }, ...transcriptOf("good")];
const erase = (server, subject = ALICE) => server.post("/v1/erasures", { subject });

async function withPanel(settings) {
  const model = await fakeModel("openai");
  const server = await testServer({
    judge: { panel: [model.config], sampling: { dominant: 1 } },
    ...settings,
  });
  return { server, model };
}

it("a verdict and a score that come after the erasure store nothing, and no judge is sent the words again", async () => {
  const { server, model } = await withPanel();
  await server.start("v2");
  let sentBefore = null;
  model.intercept = async () => {
    if (sentBefore === null) await erase(server);
    sentBefore ??= model.requests.length;
  };
  await server.interactions([{ id: `${ALICE}:1`, variant: "v2", subject: ALICE, transcript }]);
  await expect.poll(async () => (await server.get("/v1/judges")).judges[0].missed).toBe(1);
  await server.scores([{ interactionId: `${ALICE}:1`, score: 2, reasoning: "It ignores the xylophone." }]);
  await server.stop();
  expect(await tablesHolding(server.database, HER_DATA)).toEqual([]);
  expect(model.requests).toHaveLength(sentBefore);
});

it("a reply from before the erasure that is reported after it is not stored, and a new one is", async () => {
  const server = await testServer();
  const at = toIso(server.clock.now() - 60_000);
  await server.scores([{ interactionId: "r1", score: 2, reasoning: "It ignores the xylophone." }]);
  server.clock.skip("1s");
  await erase(server);
  await server.scores([{ interactionId: "r0", subject: ALICE, score: 2 }]);
  const late = ["r0", "r1", "r2"].map((id) => ({ id, variant: "v1", subject: ALICE, at }));
  expect(await server.interactions(late)).toMatchObject({ accepted: 0, duplicates: 3 });
  await server.scores([{ interactionId: "r2", score: 2, reasoning: "It ignores the xylophone." }]);
  expect(await tablesHolding(server.database, HER_DATA)).toEqual([]);
  expect(await server.interactions([{ id: "r3", variant: "v1", subject: ALICE }])).toMatchObject({
    accepted: 1,
  });
});

it("a transcript is erased after its interaction has expired, whichever record named its subject", async () => {
  const { server } = await withPanel({ retention: "4d" });
  const rollout = await server.start("v2");
  await server.interactions([
    { id: "r1", variant: "v2", subject: ALICE, transcript },
    { id: "r2", variant: "v2", transcript },
    { id: `${ALICE}:3`, variant: "v2", transcript },
    { id: `${ALICE}:4`, variant: "v2", subject: "bob", transcript: transcriptOf("good") },
  ]);
  await server.scores([{ interactionId: "r2", subject: ALICE, score: 3 }]);
  await server.delivered();
  await server.act(rollout, "abort");
  server.clock.skip("5d");
  await expect.poll(() => tablesHolding(server.database, /"servedAt/)).toEqual([]);

  expect((await erase(server)).agents).toEqual([
    { agent: "support", interactions: 0, errors: 0, transcripts: 3 },
  ]);
  expect(await tablesHolding(server.database, /xylophone/)).toEqual([]);
  for (const kind of ["transcripts", "interactions"])
    expect((await server.call("GET", `${server.base}/${kind}/r1`)).body.detail).toContain("erased");
  await server.get(`${server.base}/transcripts/${ALICE}:4`);
});

it("an interaction with no subject is erased by its id", async () => {
  const { server } = await withPanel();
  await server.start("v2");
  await server.interactions([{ id: "r1", variant: "v2", transcript }]);
  expect((await erase(server, "r1")).agents).toMatchObject([{ interactions: 1, transcripts: 1 }]);
  expect(await tablesHolding(server.database, HER_DATA)).toEqual([]);
});

it("with a subject as short as 42, none of its records comes back, and nobody else's goes", async () => {
  const server = await testServer();
  const errors = [{ message: "no xylophone" }];
  const own = repliesOf("v1", 200, (index) => ({ id: `9f1c-${index * 7}-b${index}`, subject: "42", errors }));
  await server.interactions([
    ...own,
    { id: "chat-9-42", variant: "v1" },
    { id: "42:1", variant: "v1", subject: "7" },
  ]);
  expect((await erase(server, "42")).agents).toMatchObject([{ interactions: 200 }]);
  expect(await server.interactions(own)).toMatchObject({ accepted: 0, duplicates: 200 });
  expect(await tablesHolding(server.database, HER_DATA)).toEqual([]);
});

it.skipIf(postgresUrl)("no piece of an erased row is left in SQLite's files", async () => {
  const server = await testServer();
  const random = seeded(3);
  const replies = repliesOf("v1", 6000, (index) => {
    const subject = index % 10 === 0 ? ALICE : `user-${index}`;
    return { id: `${Math.floor(random() * 1e9)}-${subject}`, subject, model: "m".repeat(1 + (index % 90)) };
  });
  await server.interactions(replies);
  await server.scores(
    replies.map(({ id }) => ({ interactionId: id, score: 3, reasoning: "So so. ".repeat(9) })),
  );
  expect(filesHold(server.database, HER_DATA)).toBe(true);
  await erase(server);
  expect(filesHold(server.database, HER_DATA)).toBe(false);
});

it.skipIf(postgresUrl)(
  "an erasure says when a reader keeps the words in the files, and is finished after it",
  async () => {
    const server = await testServer();
    await server.interactions([
      { id: "r1", variant: "v1", subject: ALICE, errors: [{ message: "no xylophone" }] },
    ]);
    const backup = new DatabaseSync(server.database);
    onTestFinished(() => backup.close());
    backup.exec("begin; select count(*) from interactions");

    const { status, body } = await server.call("POST", "/v1/erasures", { subject: ALICE });
    expect([status, body.detail]).toEqual([409, expect.stringContaining("still in the database's files")]);
    expect(await tablesHolding(server.database, HER_DATA)).toEqual([]);
    backup.exec("rollback");
    server.clock.skip("10m");
    await expect.poll(() => filesHold(server.database, HER_DATA)).toBe(false);
  },
);
