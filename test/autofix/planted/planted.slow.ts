import { execFileSync } from "node:child_process";
import { resolve } from "node:path";
import { describe, expect, it } from "vitest";
import { DAY, HOUR, toIso } from "../../../src/core/time/duration.ts";
import { seeded } from "../../../src/offline/simulation/random.ts";
import { QUICK } from "../../support/api.ts";
import { testRepository } from "../../support/repository.ts";
import { triageWorld } from "../../triage/world.ts";
import * as shop from "./shop.ts";
import * as travel from "./travel.ts";

// The clues were written with the shop's faults in view. The travel agent's were written apart from them.
const APPS = [
  { name: "shop", ...shop, atLeast: { rollback: 8, finding: 8 } },
  { name: "travel", ...travel, atLeast: { rollback: 6, finding: 8 } },
];

const isHealthy = (records) => records.every(({ score }) => score >= 3);
const replaying = (records) => (_, index) => records[index % records.length];

/** Runs the app for real, and returns what it would report. */
function drive(app, { folder }) {
  const driver = resolve(`test/autofix/planted/drive-${app.name}.mjs`);
  return JSON.parse(execFileSync(process.execPath, [driver], { cwd: folder }));
}

/** Twenty harmless commits over the three days before `until`, with the guilty one among them at `guiltyAt`. */
function plant({ app, fault, random }, { guiltyAt, until }) {
  const repository = testRepository({});
  const commitAt = (time, files, subject) =>
    repository.commit(files, subject, { GIT_COMMITTER_DATE: toIso(time) });
  const first = commitAt(until - 30 * DAY, app.FILES, "Start the assistant");
  const healthy = drive(app, repository);
  const harmless = app.HARMLESS.map((change) => ({ change, at: until - 3 * DAY * random(), order: random() }))
    .sort((left, right) => left.order - right.order)
    .slice(0, 20);
  let guilty = null;
  for (const { change, at } of [...harmless, { change: fault, at: guiltyAt }].sort(
    (left, right) => left.at - right.at,
  )) {
    const [subject, ...edit] = change;
    repository.replace(...edit);
    const hash = commitAt(at, {}, subject);
    if (change === fault) guilty = hash;
  }
  const faulty = drive(app, repository);
  expect([isHealthy(healthy), isHealthy(faulty)]).toEqual([true, false]);
  return { repository, first, guilty, healthy, faulty };
}

const WAYS = {
  /** All 21 commits go out as one canary, which is rolled back. */
  async rollback(world, trial) {
    const until = world.server.clock.now();
    const planted = plant(trial, { guiltyAt: until - 3 * DAY * trial.random(), until });
    const head = planted.repository.git("rev-parse", "HEAD");
    const rollout = await world.server.start(head, {
      baseline: { id: planted.first },
      policy: { ...QUICK, guardrails: false },
    });
    await world.serve(300, replaying(planted.healthy), { variant: planted.first, hours: 0 });
    await world.serve(300, replaying(planted.faulty), { variant: head, hours: 0 });
    await world.server.until(rollout, { phase: "aborted" });
    return planted;
  },

  /** Each commit goes live as it lands, with no rollout, and triage finds the fault that night. */
  async finding(world, trial) {
    const runAt = world.server.clock.now() + 4 * DAY;
    const hours = 6 + Math.floor(16 * trial.random());
    const planted = plant(trial, { guiltyAt: runAt - hours * HOUR, until: runAt - HOUR });
    for (let day = 0; day < 3; day++) await world.day(() => world.serve(600, replaying(planted.healthy)));
    // The newest replies come first, 25 an hour.
    const lastDay = (_, index) => replaying(index < 25 * hours ? planted.faulty : planted.healthy)(_, index);
    await world.day(() => world.serve(600, lastDay));
    return planted;
  },
};

describe.each(APPS)("the $name agent", (app) => {
  it("is unharmed by its harmless changes", () => {
    const repository = testRepository(app.FILES);
    for (const [, ...edit] of app.HARMLESS) repository.replace(...edit);
    expect(isHealthy(drive(app, repository))).toBe(true);
  });

  it.each(Object.keys(WAYS))(
    "has the guilty commit of a %s in its top three, with no model and the default config",
    async (way) => {
      const random = seeded(Number(process.env.SCOREGATE_TEST_SEED ?? 1));
      const ranks = {};
      for (const fault of Object.values(app.FAULTS).flat()) {
        const world = await triageWorld({ triage: { threshold: 0 } });
        const { repository, guilty } = await WAYS[way](world, { app, fault, random });
        const { items } = await repository.json(["investigate"], { SCOREGATE_URL: world.server.url });
        ranks[fault[0]] =
          items[0].investigation.suspects.findIndex(({ commit }) => commit === guilty) + 1 || "over 5";
        await world.server.stop();
      }
      console.log(`The rank of the guilty commit (${app.name}, ${way}):`, ranks);
      expect(Object.values(ranks).filter((rank) => rank <= 3).length).toBeGreaterThanOrEqual(
        app.atLeast[way],
      );
    },
  );
});
