import { expect, it } from "vitest";
import { newInteraction } from "../../../../src/core/measure/evidence/interaction.ts";
import { findingKeysIn } from "../../../../src/core/report/findings/assess.ts";
import { detect } from "../../../../src/core/report/findings/detect.ts";
import { measure } from "../../../../src/core/report/findings/measure.ts";
import { startSummary } from "../../../../src/core/report/findings/traffic-summary.ts";
import { scoreParts, urgencyOf } from "../../../../src/core/report/findings/urgency.ts";
import { DAY, HOUR, toIso } from "../../../../src/core/time/duration.ts";
import { seeded } from "../../../../src/offline/simulation/random.ts";
import { triageConfig } from "../../../../src/triage/config.ts";
import { cycleAt } from "../../../../src/triage/schedule.ts";

const SIGN = "poor\nresearch\nhallucination";
const judged = (score, category = "research") => ({
  scores: [{ judge: "one", score, category, issues: ["hallucination"] }],
});

/** A period from groups of replies, as [how many, what they have]. */
function period(daysAgo, ...groups) {
  const summary = startSummary({ min: 1, max: 4 });
  const from = (100 - daysAgo) * DAY;
  for (const [count, fields] of groups) {
    for (let index = 0; index < count; index++)
      summary.count({ ...newInteraction(`i${index}`, from), variant: "v1", ...fields });
  }
  return { from, summary: summary.finish() };
}

const usualDay = (daysAgo) => period(daysAgo, [20, judged(1)], [980, judged(4)]);

it("counts are corrected for each model's sampling", () => {
  const [main, small] = [{ model: "main" }, { model: "small" }];
  const { summary } = period(
    0,
    [2, { ...main, ...judged(1) }],
    [98, { ...main, ...judged(4) }],
    [900, main],
    [30, { ...small, ...judged(1) }],
    [70, { ...small, ...judged(4) }],
  );
  expect(measure(summary, SIGN)).toMatchObject({ seen: 32, checked: 200, estimate: 50, of: 1100 });
});

it("counts are corrected when the sampling rate changes within the day, and a subject on two models is one", () => {
  const later = { servedAt: 100 * DAY + HOUR };
  const poor = { ...later, ...judged(1), subject: "same" };
  const { summary } = period(
    0,
    [100, judged(4)],
    [900, {}],
    [50, poor],
    [50, { ...poor, model: "other" }],
    [200, { ...later, ...judged(4) }],
  );
  expect(measure(summary, SIGN)).toMatchObject({ estimate: 100, of: 1300, subjects: 1 });
});

it("a new category is held against the same issue in the others", () => {
  const withRefunds = (daysAgo, poor) =>
    period(daysAgo, [poor, judged(1, "refunds")], [100 - poor, judged(4, "refunds")]);
  const standsOut = (poor) =>
    detect([withRefunds(0, poor), withRefunds(1, poor), usualDay(2)], "poor\nrefunds\nhallucination")
      .standsOut;
  expect([standsOut(5), standsOut(60)]).toEqual([false, true]);
});

it("neither a shift in what users ask for nor one user's bad day is a rise", () => {
  const before = period(1, [20, judged(1)], [980, judged(4)], [9000, judged(4, "writing")]);
  const shifted = period(0, [200, judged(1)], [9800, judged(4)]);
  const oneUser = period(0, [20, judged(1)], [100, { ...judged(1), subject: "unlucky" }], [980, judged(4)]);
  const manyUsers = period(0, [120, judged(1)], [980, judged(4)]);
  expect([shifted, oneUser, manyUsers].map((today) => detect([today, before], SIGN).standsOut)).toEqual([
    false,
    false,
    true,
  ]);
});

it("a rise that no single day shows is found, and dated", () => {
  const risen = [0, 1, 2, 3, 4].map((daysAgo) => period(daysAgo, [36, judged(1)], [964, judged(4)]));
  const usual = Array.from({ length: 14 }, (_, index) => usualDay(index + 5));
  expect(detect([risen[0], ...usual], SIGN).standsOut).toBe(false);
  expect(detect([...risen, ...usual], SIGN)).toMatchObject({ standsOut: true, beganAt: risen[4].from });
});

it("chance alone makes no rise in 3,000 nightly tests of a steady rate", () => {
  const random = seeded(3);
  const days = Array.from({ length: 128 }, () =>
    period(
      0,
      ...Array.from({ length: 30 }, (_, category) => {
        const poor = Array.from({ length: 60 }, random).filter((draw) => draw < 0.08).length;
        return [
          [poor, judged(1, `c${category}`)],
          [60 - poor, judged(4, `c${category}`)],
        ];
      }).flat(),
    ),
  );
  const tests = days
    .slice(0, 101)
    .flatMap(({ summary }, day) =>
      findingKeysIn(summary).map((findingKey) => detect(days.slice(day, day + 28), findingKey)),
    );
  expect([tests.length > 2990, tests.filter(({ standsOut }) => standsOut)]).toEqual([true, []]);
});

it("each dimension has its value, and one without data is left out of the urgency", () => {
  const { weights } = triageConfig.parse({});
  const today = period(
    0,
    [40, { ...judged(1), latencyMs: 2000, status: 429 }],
    [40, { ...judged(1), latencyMs: 2000, status: 200 }],
    [920, { ...judged(4), latencyMs: 1000 }],
  );
  const found = {
    findingKey: SIGN,
    summary: today.summary,
    detection: detect([today, usualDay(1)], SIGN),
    now: today.from + DAY,
  };
  const hour = today.from / HOUR;
  const all = scoreParts(
    found,
    { alerts: new Map([[hour, 1]]), resources: new Map([[hour, 0.9]]), criticality: 0.5 },
    weights,
  );
  expect(Object.fromEntries(all.map(({ dimension, value }) => [dimension, value]))).toEqual({
    impact: 0.6,
    velocity: 0.67,
    duration: 0.33,
    alerts: 1,
    resources: 0.9,
    latency: 0.44,
    clientErrors: 0.5,
    blastRadius: 0.55,
    criticality: 0.5,
  });
  expect(urgencyOf(all)).toBe(60);

  const some = scoreParts(found, { alerts: null, resources: new Map(), criticality: null }, weights);
  expect([some.filter(({ value }) => value === null).length, urgencyOf(some)]).toEqual([3, 56]);
});

it("the schedule gives one run each local day, through both changes of the clocks", () => {
  const config = { at: "02:30", timeZone: "Europe/Berlin" };
  const runsFrom = (start) => {
    const cycles = [cycleAt(config, Date.parse(start))];
    while (cycles.length < 3) cycles.push(cycleAt(config, cycles.at(-1).endsAt));
    return cycles.map(({ date, endsAt }) => `${date} until ${toIso(endsAt).slice(5, 13)}`);
  };
  expect(runsFrom("2030-03-29T12:00:00Z")).toEqual([
    "2030-03-29 until 03-30T01",
    "2030-03-30 until 03-31T01",
    "2030-03-31 until 04-01T00",
  ]);
  expect(runsFrom("2030-10-26T12:00:00Z").map((run) => run.slice(0, 22))).toEqual([
    "2030-10-26 until 10-27",
    "2030-10-27 until 10-28",
    "2030-10-28 until 10-29",
  ]);
  expect(triageConfig.safeParse({ timeZone: "Berlin" }).error.issues[0].message).toContain("Europe/Berlin");
});
