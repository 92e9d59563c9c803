import { sum } from "simple-statistics";
import { expect, it } from "vitest";
import { compare } from "../../../../src/core/decide/gate/compare.ts";
import { countWholePair } from "../../../../src/core/decide/gate/count-pairs.ts";
import { countScores } from "../../../../src/core/decide/gate/count-scores.ts";
import { emptyShadowTotals, emptySubject, emptyTotals } from "../../../../src/core/decide/gate/totals.ts";
import { defaultPolicy } from "../../../../src/core/decide/policy/policy.ts";
import { testPairs } from "../../../../src/core/prove/replay/paired-test.ts";
import { seeded } from "../../../../src/offline/simulation/random.ts";

const ALL = { baseline: 1, canary: 1 };

function addScore(totals, subject, arm, score) {
  const judged = { arm, reported: false, scores: [{ judge: "a", score }], scale: defaultPolicy.scale };
  countScores(totals, subject, judged);
  return { failed: false, scores: judged.scores };
}

/** Each subject is a list of pairs. */
function testOf(subjects, policy = defaultPolicy) {
  const totals = emptyShadowTotals();
  for (const pairs of subjects) {
    const subject = emptySubject();
    for (const { before, after } of pairs) {
      const baseline = addScore(totals, subject, "baseline", before);
      countWholePair(totals, { baseline, canary: addScore(totals, subject, "canary", after) }, 1);
    }
  }
  return compare(totals, ALL, policy).test;
}

function somePairs(count) {
  const random = seeded(1);
  return Array.from({ length: count }, () => {
    const before = 2 + 2 * random();
    return { before, after: before - random() + 0.4 };
  });
}

it.each(["higher", "lower"])(
  "with one pair a subject it is the replay's test, where %s is better",
  (better) => {
    const policy = { ...defaultPolicy, scale: { min: 1, max: 4, better } };
    const pairs = somePairs(50);
    const replay = testPairs(pairs, { ...policy.gate, scale: policy.scale });
    const { drop, se, p, df } = testOf(
      pairs.map((pair) => [pair]),
      policy,
    );
    expect([drop, se, 2 * Math.min(p, 1 - p), df]).toEqual(
      [replay.drop, replay.se, replay.p, 49].map((value) => expect.closeTo(value, 9)),
    );
  },
);

it("a subject who repeats one request makes it no surer", () => {
  const pairs = somePairs(30);
  expect(testOf(pairs.map((pair) => Array(10).fill(pair))).se).toBeCloseTo(
    testOf(pairs.map((pair) => [pair])).se,
    9,
  );
});

it("a busy subject counts as twenty pairs", () => {
  const others = Array(180).fill([{ before: 3, after: 3 }]);
  expect(testOf([...others, Array(5000).fill({ before: 4, after: 1 })]).drop).toBeCloseTo(0.3, 9);
});

it("adjusting for levels gives what a regression on the subjects gives", () => {
  const random = seeded(2);
  const totals = emptyTotals();
  const rows = Array.from({ length: 80 }, (_, index) => {
    const level = index % 5 === 0 ? undefined : random() - 0.5;
    const row = { arm: index % 2 ? "canary" : "baseline", w: 2 + (index % 3), x: level ?? 0 };
    const y = 2.5 + 0.8 * row.x + random();
    const subject = { ...emptySubject(), level };
    for (let count = 0; count < row.w; count++) addScore(totals, subject, row.arm, y);
    return { ...row, y };
  });
  const meanOf = (some, figure) => sum(some.map((row) => row.w * figure(row))) / sum(some.map(({ w }) => w));
  const ofArm = (name) => rows.filter(({ arm }) => arm === name);
  const centred = (row, field) => row[field] - meanOf(ofArm(row.arm), (other) => other[field]);
  const slope =
    meanOf(rows, (row) => centred(row, "x") * centred(row, "y")) /
    meanOf(rows, (row) => centred(row, "x") ** 2);
  const adjusted = ({ x, y }) => y - slope * x;
  const varianceOf = (some) =>
    sum(some.map((row) => (row.w * (adjusted(row) - meanOf(some, adjusted))) ** 2)) /
    (sum(some.map(({ w }) => w)) ** 2 - sum(some.map(({ w }) => w * w)));

  const { test, isAdjusted } = compare(totals, ALL, defaultPolicy);
  expect(isAdjusted).toBe(true);
  expect(test.drop).toBeCloseTo(meanOf(ofArm("baseline"), adjusted) - meanOf(ofArm("canary"), adjusted), 9);
  expect(test.se ** 2).toBeCloseTo(varianceOf(ofArm("baseline")) + varianceOf(ofArm("canary")), 9);
});
