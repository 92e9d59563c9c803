import fc from "fast-check";
import { expect, it } from "vitest";
import { compare } from "../../../src/core/decide/gate/compare.ts";
import { stepWeight } from "../../../src/core/decide/policy/ladder.ts";
import { policySchema } from "../../../src/core/decide/policy/policy.ts";
import { ACTIONS } from "../../../src/core/decide/rollout/actions.ts";
import { isLive, isRegression } from "../../../src/core/decide/rollout/rollout.ts";
import { Refusal } from "../../../src/core/refusal.ts";
import { createController } from "../../../src/engine/controller/controller.ts";
import { createIntake } from "../../../src/engine/intake/intake.ts";
import { configSchema } from "../../../src/server/config.ts";
import { createWiring } from "../../../src/server/wiring.ts";
import { getAgentState } from "../../../src/store/agents.ts";
import { listDecisions } from "../../../src/store/decisions.ts";
import { listJobs } from "../../../src/store/jobs.ts";
import { listRollouts } from "../../../src/store/rollouts.ts";
import { openStore } from "../../../src/store/store.ts";
import { findTicketOfRollout } from "../../../src/store/tickets.ts";
import { loadWindowState } from "../../../src/store/windows.ts";
import { freshDatabase, silent } from "../../support/database.ts";
import { testWindow } from "../../support/window.ts";

const RUNS = 15 * Number(process.env.SCOREGATE_TEST_HISTORIES ?? 1);

const ALL = { limit: 1000 };
const policy = policySchema.parse({
  steps: [20, 50, 100],
  sampling: { baseline: 1 },
  gate: { minInteractions: 3, maxInteractions: 6, minSubjects: 2 },
  errors: { minSubjects: 2 },
  step: { minDuration: "0s", maxDuration: "3h", readyWithin: "2h" },
  approveBefore: [100],
});
const config = configSchema.parse({
  linear: { apiKey: "unused", team: "ENG" },
  chat: [{ kind: "slack", url: "http://127.0.0.1/unused" }],
});
const { listeners } = createWiring(config);

/** The controller and intake on a real database, stepped by hand, with a crash that can be armed inside a commit. */
async function openWorld(agent, database) {
  const world = { agent, now: 1e12, applies: true, crashes: false, sent: [], count: 0, revision: 0 };
  const clock = { now: () => world.now };
  const target = { report: () => (world.applies ? { kind: "applied" } : { kind: "pending", note: null }) };
  const followUp = async (transaction, decided) => {
    for (const listener of listeners) await listener.onDecision(transaction, decided, "http://127.0.0.1");
    if (world.crashes) throw new Refusal("busy", "crash");
  };
  world.restart = async () => {
    await world.store?.close();
    world.store = await openStore(database, silent);
    world.controller = createController({
      store: world.store,
      clock,
      target,
      followUp,
      onCommitted: () => {},
    });
    world.intake = createIntake(world.store, clock);
  };
  world.state = () => world.store.read((db) => getAgentState(db, agent));
  world.rollouts = async () => (await world.store.read((db) => listRollouts(db, { agent }, ALL))).items;
  world.ledger = async () => {
    const { live } = await world.state();
    return world.store.read((db) => loadWindowState(db, live));
  };
  world.start = (id, now, own = policy) =>
    world.controller.start(
      agent,
      { canary: { id }, baseline: { id: "v0" }, policy: own, source: null, now },
      { actor: "person" },
    );
  await world.restart();
  return world;
}

const person = { actor: "person", note: "why" };
const variant = fc.constantFrom("v0", "v1", "v2", "v3", "v4", "v5");

const command = fc.oneof(
  {
    weight: 8,
    arbitrary: fc.tuple(
      fc.constant("traffic"),
      fc.constantFrom("good", "good", "good", "bad", "failing", "off-scale"),
    ),
  },
  { weight: 8, arbitrary: fc.constant(["reconcile"]) },
  { weight: 3, arbitrary: fc.tuple(fc.constant("start"), variant, fc.boolean()) },
  { weight: 4, arbitrary: fc.tuple(fc.constant("act"), fc.constantFrom(...ACTIONS), fc.nat(1)) },
  { weight: 2, arbitrary: fc.tuple(fc.constant("resend"), fc.nat()) },
  { weight: 2, arbitrary: fc.tuple(fc.constant("target"), fc.constantFrom(true, true, false)) },
  fc.constantFrom(["revert"], ["restart"], ["hour"], ["crash"]),
);

const COMMANDS = {
  async traffic(world, mood) {
    const { served } = (await world.state()).agent;
    const entries = [served.baseline, served.canary ?? { id: "v9" }].flatMap(({ id: variant }, isCanary) =>
      [3, 4, 3, 4, 3, 4].flatMap((value) => {
        const id = `i${world.count++}`;
        const score = isCanary ? ({ bad: value - 2, "off-scale": 0 }[mood] ?? value) : value;
        return [
          { kind: "score", record: { interactionId: id, score } },
          {
            kind: "interaction",
            record: { id, variant, subject: id, failed: Boolean(isCanary) && mood === "failing" },
          },
        ];
      }),
    );
    world.sent.push(entries.map((entry, index) => ({ ...entry, index })));
    await world.intake(world.agent, world.sent.at(-1));
  },
  async resend(world, which) {
    const before = await world.ledger();
    const { accepted } = await world.intake(
      world.agent,
      (world.sent[which % world.sent.length] ?? []).toReversed(),
    );
    expect([accepted, await world.ledger()]).toEqual([0, before]);
  },
  async crash(world) {
    const before = [await world.state(), await world.rollouts()];
    world.crashes = true;
    await world.start("doomed", true).catch(() => {});
    world.crashes = false;
    expect([await world.state(), await world.rollouts()]).toEqual(before);
  },
  reconcile: (world) => world.controller.reconcile(world.agent),
  start: (world, id, now) => world.start(id, now),
  act: async (world, action, which) =>
    world.controller.act((await world.rollouts()).slice(0, which + 1).at(-1).id, action, person),
  revert: (world) => world.controller.revert(world.agent, person),
  restart: (world) => world.restart(),
  target: (world, applies) => Object.assign(world, { applies }),
  hour: (world) => Object.assign(world, { now: world.now + 3_600_000 }),
};

async function checkSplit(world) {
  const { agent, live, queued } = await world.state();
  const { served } = agent;
  expect(live !== null || queued === null, "nothing waits behind nothing").toBe(true);
  expect(served.revision).toBeGreaterThanOrEqual(world.revision);
  world.revision = served.revision;
  // Clients are on the live rollout's applied weight, so an ended canary is gone at once.
  expect([served.canary?.id, served.weight]).toEqual(
    live?.weight ? [live.canary.id, live.weight] : [undefined, 0],
  );
}

async function checkHistory(world, seen) {
  const rollouts = await world.rollouts();
  expect(rollouts.filter(isLive).length).toBeLessThanOrEqual(1);
  expect(rollouts.filter(({ phase }) => phase === "queued").length).toBeLessThanOrEqual(1);
  for (const rollout of rollouts) {
    const [decisions, jobs, ticket] = await world.store.read(async (db) => [
      (await listDecisions(db, rollout.id, ALL)).items,
      (await listJobs(db, { rolloutId: rollout.id }, ALL)).items,
      await findTicketOfRollout(db, rollout.id),
    ]);
    expect(rollout.windows.map(({ weight }) => weight)).toEqual(
      rollout.windows.map((_, index) => stepWeight(policy, index + 1)),
    );
    for (const [index, { kind, step, actor, numbers, reason }] of decisions.entries()) {
      seen.add(kind).add(reason.code);
      const cause = decisions[index - 1]?.kind;
      if (kind === "promoted" || (kind === "applied" && step > 1))
        expect(["advanced", "gate-skipped"]).toContain(cause);
      if (kind === "gate-skipped") expect(actor).toBe("person");
      if (kind === "advanced")
        expect(Math.min(numbers.baseline.interactions, numbers.canary.interactions)).toBeGreaterThan(2);
    }
    expect(
      decisions.filter(({ kind }) => ["aborted", "promoted", "superseded"].includes(kind)).length,
    ).toBeLessThanOrEqual(1);
    const tickets = Number(isRegression(rollout.reason));
    expect([Number(ticket !== null), jobs.filter(({ kind }) => kind === "linear").length]).toEqual([
      tickets,
      tickets,
    ]);
    const rolledBack = jobs.filter(({ payload }) => payload?.alert.event === "rolled-back");
    expect(rolledBack).toHaveLength(Number(rollout.phase === "aborted" && rollout.startedAt !== null));
  }
}

it("the invariants hold over random records, duplicates, actions, crashes and restarts", {
  timeout: 120_000,
}, async () => {
  const database = await freshDatabase();
  const seen = new Set();
  let run = 0;
  const property = fc.asyncProperty(fc.array(command, { minLength: 30, maxLength: 50 }), async (commands) => {
    const world = await openWorld(`agent-${run++}`, database);
    try {
      await world.start("v1", false);
      for (const [name, ...args] of commands) {
        world.now++;
        await Promise.resolve(COMMANDS[name](world, ...args)).catch((error) => {
          if (!(error instanceof Refusal)) throw error;
        });
        await checkSplit(world);
      }
      await checkHistory(world, seen);
    } finally {
      await world.store.close();
    }
  });
  await fc.assert(property, { seed: 1, numRuns: RUNS });
  // The runs prove little unless they reach these.
  const outcomes = [
    "score-drop",
    "error-surge",
    "manual",
    "superseded",
    "promoted",
    "reverted",
    "held",
    "awaiting-approval",
  ];
  expect(outcomes.filter((outcome) => !seen.has(outcome))).toEqual([]);
});

const interactions = fc.array(
  fc.record({
    arm: fc.constantFrom("baseline", "canary"),
    subject: fc.option(fc.constantFrom("a", "b", "c", "d"), { nil: undefined }),
    panel: fc.array(fc.integer({ min: 1, max: 4 }), { maxLength: 3 }),
    standsAlone: fc.boolean(),
    failed: fc.boolean(),
    errors: fc.subarray(["timeout", "quota"]),
  }),
  { minLength: 10, maxLength: 40 },
);

it("a window's scores, errors and subjects do not depend on the order, batching or repetition of its records", {
  timeout: 120_000,
}, async () => {
  const world = await openWorld("unused", await freshDatabase());
  let run = 0;
  const property = fc.asyncProperty(interactions, fc.infiniteStream(fc.nat()), async (replies, dice) => {
    const agent = `agent-${run++}`;
    const request = {
      canary: { id: "canary" },
      baseline: { id: "baseline" },
      policy,
      source: null,
      now: false,
    };
    await world.controller.start(agent, request, person);
    // Past the step's first minute, in which replies may still follow the weight before.
    world.now += 120_000;
    const expected = testWindow(policy);
    const records = replies.flatMap(({ arm, subject, panel, standsAlone, failed, errors }, id) => {
      const scores = panel.map((score, judge) => ({ judge: `j${judge}`, score }));
      expected.score(arm, scores, subject);
      expected.reply(arm, { id: `${id}`, subject, failed, errors });
      return [
        { kind: "interaction", record: { id: `${id}`, variant: arm, subject, failed } },
        ...errors.map((cluster) => ({
          kind: "error",
          record: {
            interactionId: `${id}`,
            variant: standsAlone ? arm : null,
            errors: [{ cluster: { id: cluster, type: "Error", template: cluster }, message: cluster }],
          },
        })),
        ...scores.map((score) => ({
          kind: "score",
          record: { interactionId: `${id}`, variant: standsAlone ? arm : null, ...score },
        })),
      ];
    });
    const roll = (sides) => dice.next().value % sides;
    const pile = [...records, ...records.filter(() => roll(3) === 0)];
    const requests = [];
    while (pile.length > 0) {
      const batch = Array.from({ length: 1 + roll(8) }, () => pile.splice(roll(pile.length || 1), 1)).flat();
      requests.push(world.intake(agent, batch));
      if (roll(2) === 0) await requests.at(-1);
    }
    const receipts = await Promise.all(requests);

    const { totals, uncounted } = await world.store.read(async (db) =>
      loadWindowState(db, (await getAgentState(db, agent)).live),
    );
    const rounded = (own) =>
      JSON.stringify(
        compare(own, policy.sampling, policy),
        (_, it) => it?.toFixed?.(7).replace("-0.0000000", "0.0000000") ?? it,
      );
    expect(rounded(totals)).toBe(rounded(expected.totals));
    expect(receipts.reduce((sum, { accepted }) => sum + accepted, 0)).toBe(records.length);
    expect(totals.arms.baseline.reported + totals.arms.canary.reported).toBe(replies.length);
    expect(totals.arms.baseline.failed + totals.arms.canary.failed).toBe(
      replies.filter(({ failed }) => failed).length,
    );
    const errorsIn = ({ anyError, failed, clusters }) => [
      anyError,
      failed,
      clusters.toSorted((left, right) => left.id.localeCompare(right.id)),
    ];
    expect(errorsIn(totals)).toEqual(errorsIn(expected.totals));
    expect(totals.reach).toEqual(expected.totals.reach);
    expect(totals.awaitingReply).toEqual([]);
    expect(uncounted["no-interaction"] ?? 0).toBe(0);
  });
  await fc.assert(property, { seed: 2, numRuns: RUNS }).finally(() => world.store.close());
});
