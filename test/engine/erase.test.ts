import { expect, it } from "vitest";
import { apiAt, repliesOf, scoresOf } from "../support/api.ts";
import { filesHold, tablesHolding } from "../support/database.ts";
import { fakeModel, transcriptOf } from "../support/models.ts";
import { testServer } from "../support/server.ts";
import { erring, healthy, triageWorld } from "../triage/world.ts";

const SUBJECT = "zebulon@example.com";
const OWN_WORDS = /zebulon|xylophone/i;
const erase = (server, subject = SUBJECT) => server.post("/v1/erasures", { subject });

/** A user who is in a ticket, a finding, a transcript, the audit log and a second agent. */
async function withUserEverywhere() {
  const world = await triageWorld({
    judge: { panel: [(await fakeModel("openai")).config] },
    shareErrorText: true,
  });
  const { server } = world;
  const errors = [
    { type: "ToolError", message: "no xylophone in stock", stack: "at xylophone (shop.js:1:1)" },
  ];
  let rollout = null;
  await world.day(async () => {
    await world.serve(300, healthy);
    await world.serve(3, (_, index) => ({ id: `${SUBJECT}/${index}`, subject: SUBJECT, errors }));
    rollout = await server.start("v2");
    const transcript = [{ role: "user", content: "I play the xylophone." }, ...transcriptOf("poor")];
    await server.interactions([
      { id: `chat-${SUBJECT}`, variant: "v2", subject: SUBJECT, transcript, errors },
    ]);
    await server.delivered();
    await server.get(`${server.base}/transcripts/chat-${SUBJECT}`);
    const judged = {
      subject: SUBJECT,
      reasoning: "It ignores the xylophone.",
      url: "https://traces.example/zebulon",
    };
    await server.scores(scoresOf("v2", [1], 1, judged));
    await server.fail(rollout);
  });
  await apiAt(server.url, { agent: "sales" }).interactions(repliesOf("v1", 2, () => ({ subject: SUBJECT })));
  return { server, rollout };
}

it("erasing a subject leaves nothing of it in any table, and changes no verdict", async () => {
  const { server, rollout } = await withUserEverywhere();
  const verdict = async () => [await server.decisions(rollout), (await server.rollout(rollout)).window];
  const before = await verdict();
  expect(await tablesHolding(server.database, OWN_WORDS)).toEqual(
    expect.arrayContaining(["audit", "clusters", "findings", "interactions", "tickets", "transcripts"]),
  );

  expect((await erase(server)).agents).toEqual([
    { agent: "sales", interactions: 2, errors: 0, transcripts: 0 },
    { agent: "support", interactions: 5, errors: 4, transcripts: 1 },
  ]);
  expect(await tablesHolding(server.database, OWN_WORDS)).toEqual([]);
  expect(await verdict()).toEqual(before);
  expect((await server.get(`/v1/rollouts/${rollout.id}/cohort?limit=1000`)).items).toHaveLength(202);
  expect((await erase(server)).agents).toEqual([]);
  expect(filesHold(server.database, OWN_WORDS)).toBe(false);
});

it("a live window decides as it would have, and records that are sent again restore nothing", async () => {
  const [server, untouched] = [await testServer(), await testServer()];
  const own = scoresOf("v2", [1, 2], 20, { subject: SUBJECT });
  const rest = [...scoresOf("v1", [3, 4]), ...scoresOf("v2", [1, 2, 3])];
  const ended = [];
  for (const one of [server, untouched]) {
    const rollout = await one.start("v2");
    await one.scores(own);
    if (one === server) await erase(server);
    expect(await one.scores(own)).toMatchObject({ accepted: 0, duplicates: 20 });
    await one.scores(rest);
    ended.push((await one.until(rollout, { phase: "aborted" })).window);
  }
  expect(ended[0]).toMatchObject({ drop: ended[1].drop, p: ended[1].p, canary: ended[1].canary });
  expect(await tablesHolding(server.database, OWN_WORDS)).toEqual([]);
});

it("only the subject with exactly that id is erased", async () => {
  const server = await testServer();
  const subjects = ['a"%_\\', 'a"%_\\b', 'A"%_\\', "ab"];
  await server.interactions(subjects.map((subject, index) => ({ id: `r${index}`, variant: "v1", subject })));
  await erase(server, subjects[0]);
  const kept = [];
  for (const index of subjects.keys())
    kept.push((await server.get(`${server.base}/interactions/r${index}`)).subject);
  expect(kept).toEqual([expect.stringMatching(/^erased-/), ...subjects.slice(1)]);
});

it("under default settings, nothing of a user is left after 90 days", async () => {
  const server = await testServer();
  const rollout = await server.start("v2");
  const own = (index) => ({
    id: `${SUBJECT}/${index}`,
    subject: SUBJECT,
    errors: [{ message: "xylophone" }],
  });
  await server.interactions(repliesOf("v2", 1, own));
  await server.scores([{ interactionId: `${SUBJECT}/0`, score: 1 }]);
  await server.fail(rollout);
  await server.until(rollout, { ticket: { body: expect.stringContaining("zebulon") } });
  server.clock.skip("91d");
  await expect.poll(() => tablesHolding(server.database, OWN_WORDS)).toEqual([]);
  expect((await server.rollout(rollout)).ticket.title).toContain("v2");
});

it("removing an agent is refused while a rollout is live or queued, and then leaves only its audit entries", async () => {
  const world = await triageWorld({ judge: { panel: [(await fakeModel("openai")).config] } });
  const { server } = world;
  const other = apiAt(server.url, { agent: "other" });
  const kept = await other.fail(await other.start("v2"));
  await world.day(() => world.serve(500, erring(0.4)));
  await server.fail(await server.start("v2"));
  const live = await server.start("v3");
  await server.interactions(repliesOf("v3", 3, () => ({ transcript: transcriptOf("good") })));
  await server.delivered();

  const refused = await server.call("POST", `${server.base}/remove`, {});
  expect([refused.status, refused.body.detail]).toEqual([
    409,
    expect.stringContaining("scoregate abort support"),
  ]);
  await server.act(live, "abort");
  await server.delivered();
  await server.post(`${server.base}/remove`, {});

  const ownRows = new RegExp(`"agent":"support"|"name":"support"|${live.id}`);
  expect(await tablesHolding(server.database, ownRows)).toEqual(["audit"]);
  expect((await server.call("GET", server.base)).status).toBe(404);
  expect((await server.call("POST", `${server.base}/remove`, {})).status).toBe(404);
  expect((await other.rollout(kept)).window).toEqual(kept.window);
  expect(await server.start("v2")).toMatchObject({ phase: "testing" });
});

it("examples that have outlasted their interactions are erased by their ids, and other users' stay", async () => {
  const server = await testServer({
    retention: "4d",
    judge: { panel: [(await fakeModel("openai")).config] },
  });
  const rollout = await server.start("v2");
  const ids = ["user-7/1", "user-71/1"];
  await server.interactions(ids.map((id) => ({ id, variant: "v2", transcript: transcriptOf("good") })));
  for (const id of ids) await server.get(`${server.base}/transcripts/${encodeURIComponent(id)}`);
  await server.act(rollout, "abort");
  await server.delivered();
  await server.post(`${server.base}/remove`, {});

  await erase(server, "user-7");
  const { items } = await server.get("/v1/audit?action=read-transcript");
  expect(items.map(({ interactionId }) => interactionId)).toEqual(["user-71/1", undefined]);
});

it("a run of triage that is under way does not write back what is erased meanwhile", async () => {
  const world = await triageWorld();
  const errors = [{ type: "ToolError", message: "it failed" }];
  await world.day(() =>
    world.serve(300, (_, index) =>
      index < 100 ? { id: `${SUBJECT}/${index}`, errors, subject: index < 90 ? SUBJECT : `u${index}` } : {},
    ),
  );
  let hasErased = false;
  world.linear.intercept = async (query, run) => {
    if (query.includes("Standings") && !hasErased) {
      hasErased = true;
      await erase(world.server);
    }
    return run();
  };
  await world.runNow();
  expect([hasErased, JSON.stringify(await world.findings())]).toEqual([
    true,
    expect.not.stringMatching(/zebulon\S*\/[1-8]?\d"/),
  ]);
});

it("an error that keeps recurring does not keep its first message", async () => {
  const server = await testServer();
  for (const message of ["no order for Zebulon", "no order"])
    await server.interactions(repliesOf("v1", 1, () => ({ errors: [{ message, fingerprint: "order" }] })));
  expect(await tablesHolding(server.database, OWN_WORDS)).toEqual(["interactions"]);
});
