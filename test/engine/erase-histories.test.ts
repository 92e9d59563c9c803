import { randomUUID } from "node:crypto";
import { expect, it } from "vitest";
import { DAY, toIso } from "../../src/core/time/duration.ts";
import { seeded } from "../../src/offline/simulation/random.ts";
import { QUICK, scoresOf } from "../support/api.ts";
import { filesHold, tablesHolding } from "../support/database.ts";
import { fakeModel, transcriptOf, verdictOf } from "../support/models.ts";
import { triageWorld } from "../triage/world.ts";

const HISTORIES = Number(process.env.SCOREGATE_TEST_HISTORIES ?? 1);
const EVENTS = 70;
/** Each is in all that its user says or is known by, and no masking takes it for a variable. */
const MARKERS = ["zebulon", "quillon", "xanthe", "yorick", "wystan", "ulric", "thisbe", "sabra"];
const COMMIT = "0a1b2c3".padEnd(40, "0");

/** A server, the services around it, and the things that can happen to them. */
async function history(seed) {
  const random = seeded(seed);
  const pick = (items) => items[Math.floor(random() * items.length)];
  const model = await fakeModel("openai", (marker) =>
    verdictOf("poor", { reasoning: `It fails ${marker}.` }),
  );
  const world = await triageWorld({
    judge: { panel: [model.config] },
    cases: { fromEveryTicket: true },
    retention: pick(["4d", "30d"]),
    shareErrorText: true,
    triage: { threshold: 0 },
  });
  const { server, linear, slack } = world;
  const outgoing = [];
  const sent = () =>
    [...model.requests, ...outgoing, ...slack.messages, ...server.logs].map((one) => JSON.stringify(one));
  linear.intercept = async (_query, run) => {
    const answer = await run();
    for (const one of [
      ...linear.issues.map(({ description }) => description),
      ...linear.comments.map(({ body }) => body),
    ])
      if (!outgoing.includes(one)) outgoing.push(one);
    return answer;
  };

  const erased = new Map();
  const replies = [];
  const unsent = [];
  const runs = [];
  let rollout = null;
  let variants = 1;
  const present = () => MARKERS.filter((marker) => !erased.has(marker));
  const startIfNone = async () => {
    rollout = rollout && (await server.rollout(rollout));
    if (rollout?.phase !== "testing")
      rollout = await server.start(`v${++variants}`, { policy: { ...QUICK, guardrails: false } });
  };
  const replyTo = (marker) => {
    const number = replies.length + unsent.length;
    const words = `I am ${marker}`;
    return {
      id: pick([`${marker}@example.com:${number}`, `${number}-${marker.toUpperCase()}`]),
      subject: `${marker}@example.com`,
      variant: pick(["v1", rollout.canary.id]),
      at: toIso(server.clock.now() - 1),
      transcript: [{ role: "user", content: words }, ...transcriptOf(marker)],
      errors:
        random() < 0.5 ? [{ type: "ToolError", message: words, fingerprint: pick([undefined, "tool"]) }] : [],
    };
  };
  const someReplies = () => Array.from({ length: 12 }, () => replyTo(pick(present())));
  const report = async (batch) => {
    replies.push(...batch);
    await server.interactions(batch);
  };
  const scoreOf = ({ id, subject }) => ({
    interactionId: id,
    judge: pick(["a", "b"]),
    score: 1,
    reasoning: subject,
  });

  const erase = async () => {
    if (present().length === 1) return;
    const marker = pick(present());
    erased.set(marker, null);
    await server.post("/v1/erasures", { subject: `${marker}@example.com` });
  };

  const events = {
    report: () => report(someReplies()),
    holdBackReports: () => unsent.push(...someReplies()),
    reportLate: () => report(unsent.splice(0)),
    reportAgain: () => server.interactions(replies.slice(-40)),
    /** A score names no subject, so once its interaction has expired nothing could tell whose it is. */
    score() {
      const recent = replies.filter(({ at }) => Date.parse(at) > server.clock.now() - 3 * DAY);
      return recent.length > 0 && server.scores(Array.from({ length: 8 }, () => scoreOf(pick(recent))));
    },
    readTranscript: () => server.call("GET", `${server.base}/transcripts/${pick(replies).id}`),
    async rollBack() {
      await server.scores([...scoresOf("v1", [4]), ...scoresOf(rollout.canary.id, [2, 3])]);
      await server.until(rollout, { phase: "aborted" });
    },
    triage: () => world.runNow(),
    async passDays() {
      await server.call("POST", `/v1/rollouts/${rollout.id}/abort`, {});
      server.clock.skip(pick(["1d", "5d", "40d"]));
      // The server cannot know an expired id in a text, so there it relies on the command, which takes out every id.
      for (const run of runs) run.ids = run.ids.slice(0, 2);
    },
    async beginAttempt() {
      const ticket = pick((await server.get("/v1/autofix/tickets")).items);
      if (!ticket) return;
      const [path, claim] = [`/v1/autofix/tickets/${ticket.id}`, randomUUID()];
      const { attempt } = await server.post(`${path}/attempts`, {
        claim,
        intent: { task: "fix", lacks: [], isNamed: true },
      });
      const { interactions } = await server.get(`${path}/evidence`);
      if (attempt)
        runs.push({ path: `${path}/attempts/${attempt.number}`, claim, ids: interactions.slice(0, 12) });
    },
    async finishAttempt() {
      const run = runs.shift();
      if (run) for (const update of updatesOf(run)) await server.call("POST", run.path, update);
    },
    erase,
    /** While the judges, triage and other writers are at work. */
    eraseInTraffic: async () => {
      const batch = someReplies();
      await Promise.all([report(batch), erase(), events.score(), events.readTranscript(), events.triage()]);
    },
  };

  await startIfNone();
  await events.report();
  return {
    server,
    erased,
    sent,
    async step() {
      const name = pick([
        ...Object.keys(events),
        "report",
        "report",
        "beginAttempt",
        "finishAttempt",
        "rollBack",
      ]);
      await startIfNone();
      await events[name]();
      return name;
    },
  };
}

/** What a run reports whose model repeats every id that it was given, and cites two. */
function updatesOf({ claim, ids }) {
  const summary = `Look at ${ids.join(", ")}.`;
  const citations = ids.slice(0, 2).map((interaction) => ({ interaction }));
  const diagnosis = { by: "codex", cause: "code", summary, confidence: 0.9, citations, doubt: null };
  const lists = { suspects: [], frames: [], concentrations: [], changedKeys: [], notes: [] };
  const change = { kind: "patch", patch: "" };
  const draft = { base: COMMIT, change, title: "Fix", committedAt: 1, summary, checks: [], proof: null };
  return [
    {
      kind: "investigated",
      claim,
      investigation: { ...lists, commit: COMMIT, diagnosis, agentProblem: null },
    },
    { kind: "ready", claim, draft, protect: [] },
  ];
}

it.each(Array.from({ length: HISTORIES }, (_, seed) => seed + 1))(
  "history %i leaves no marker of an erased subject in any table, file or later message",
  { timeout: 120_000 },
  async (seed) => {
    const { server, erased, sent, step } = await history(seed);
    const happened = [];
    for (let event = 0; event < EVENTS; event++) {
      happened.push(await step());
      if (erased.size === 0) continue;
      const markers = new RegExp([...erased.keys()].join("|"), "i");
      expect(await tablesHolding(server.database, markers), happened.join(" ")).toEqual([]);
      expect(filesHold(server.database, markers), happened.join(" ")).toBe(false);
      for (const [marker, sentBefore] of erased) {
        if (sentBefore) continue;
        // A request that was already on its way cannot be called back.
        await server.delivered();
        erased.set(marker, new Set(sent()));
      }
    }
    await server.delivered();
    for (const [marker, sentBefore] of erased)
      expect(sent().filter((text) => !sentBefore.has(text) && text.toLowerCase().includes(marker))).toEqual(
        [],
      );

    const others = MARKERS.filter((marker) => !erased.has(marker));
    expect(erased.size).toBeGreaterThan(0);
    expect(sent().join()).toMatch(new RegExp(others.join("|"), "i"));
  },
);

it("an attempt keeps no citation of an interaction that expired while its run worked, since nobody could erase it", async () => {
  const { server } = await triageWorld();
  const rollout = await server.start("v2");
  await server.scores([...scoresOf("v1", [4]), ...scoresOf("v2", [2, 3])]);
  await server.until(rollout, { phase: "aborted" });
  await server.delivered();
  const [ticket] = (await server.get("/v1/autofix/tickets")).items;
  const [path, claim] = [`/v1/autofix/tickets/${ticket.id}`, randomUUID()];
  await server.post(`${path}/attempts`, { claim, intent: { task: "fix", lacks: [], isNamed: true } });
  const [known] = (await server.get(`${path}/evidence`)).interactions;

  const [investigated] = updatesOf({ claim, ids: [known, "12-ZEBULON"] });
  await server.post(`${path}/attempts/1`, investigated);
  expect(await tablesHolding(server.database, /zebulon/i)).toEqual([]);
  expect(await tablesHolding(server.database, new RegExp(`interaction\\W+${known}`))).toContain("attempts");
});
