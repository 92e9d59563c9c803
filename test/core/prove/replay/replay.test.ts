import { describe, expect, it } from "vitest";
import { decideReplay } from "../../../../src/core/prove/replay/decide-replay.ts";
import { testPairs } from "../../../../src/core/prove/replay/paired-test.ts";
import { seeded } from "../../../../src/offline/simulation/random.ts";

const rule = { maxDrop: 0.15, alpha: 0.05, scale: { min: 1, max: 4 } };
const NONE = { kind: "unanswered", why: "it answered 500" };
const UNSCORED = { kind: "unscored", why: "the judge is out" };

const resultOf = (value) => (typeof value === "number" ? { kind: "scored", score: value } : value);
const some = (count, before, after, atLeast) =>
  Array.from({ length: count }, (_, index) => ({
    id: `c${index}`,
    before: resultOf(before),
    after: resultOf(after),
    atLeast,
  }));
const pairs = (count, before, after) => Array.from({ length: count }, () => ({ before, after }));

describe("the paired test", () => {
  it("gives the figures of Student's sleep data", () => {
    const before = [1.9, 0.8, 1.1, 0.1, -0.1, 4.4, 5.5, 1.6, 4.6, 3.4];
    const after = [0.7, -1.6, -0.2, -1.2, -0.1, 3.4, 3.7, 0.8, 0, 2];
    const test = testPairs(
      before.map((score, index) => ({ before: score, after: after[index] })),
      rule,
    );
    expect(test.drop).toBeCloseTo(1.58, 10);
    expect(test.drop / test.se).toBeCloseTo(4.0621, 4);
    expect(test.p).toBeCloseTo(0.002833, 6);
  });

  it("decides nothing on under 30 cases, and says how many are missing", () => {
    expect(testPairs(pairs(29, 4, 1), rule)).toMatchObject({ result: "unclear", moreCases: 1 });
    expect(testPairs(pairs(10, 4, 4), rule)).toMatchObject({ result: "unclear", moreCases: 20 });
    expect(testPairs(pairs(30, 4, 1), rule).result).toBe("failed");
    expect(testPairs(pairs(30, 4, 4), rule).result).toBe("passed");
  });

  it("is settled by as many more cases as it asks for", () => {
    const block = [...pairs(3, 4, 3), ...pairs(2, 3, 4), ...pairs(15, 4, 4)];
    const repeated = (times) => Array.from({ length: times }, () => block).flat();
    const { result, moreCases } = testPairs(repeated(2), rule);
    expect(result).toBe("unclear");
    expect(testPairs(repeated(2 + Math.ceil(moreCases / 20)), rule).result).toBe("passed");
    expect(testPairs(repeated(1 + Math.ceil(moreCases / 20)), rule).result).toBe("unclear");
  });

  it("reads a rise as a drop where lower scores are better", () => {
    const lower = { ...rule, scale: { ...rule.scale, better: "lower" } };
    expect(testPairs(pairs(30, 1, 2), lower)).toMatchObject({ result: "failed", drop: 1 });
  });
});

describe("a replay", () => {
  it.each([
    [
      "one case under its own limit, among few",
      [...some(2, 4, 4), ...some(1, 4, 2, 3)],
      "failed",
      "scored 2 and needs 3",
    ],
    ["a case with a limit and no answer", some(1, 4, NONE, 3), "failed", "got no answer"],
    ["five answers lost", some(5, 4, NONE), "failed", "5 cases that had an answer before got none"],
    [
      "three answers lost among equal ones",
      [...some(37, 4, 4), ...some(3, 4, NONE)],
      "unclear",
      "could hide a drop",
    ],
    [
      "one answer lost among many",
      [...some(300, 4, 4), ...some(1, 4, NONE)],
      "passed",
      "1 case got no answer",
    ],
    [
      "a judge that scored only a part",
      [...some(40, 4, 4), ...some(10, 4, UNSCORED)],
      "unclear",
      "the judge is out",
    ],
    [
      "a limit that could not be read",
      [...some(99, 4, 4), ...some(1, 4, UNSCORED, 3)],
      "unclear",
      "no score",
    ],
    ["no score at all", some(40, UNSCORED, UNSCORED), "could-not-run", "the judge is out"],
    ["no answer on either side", some(40, NONE, NONE), "could-not-run", "it answered 500"],
    ["nothing to compare with", some(40, null, 4), "unclear", "--against"],
    [
      "nothing to compare with, and a limit on every case",
      some(2, null, 4, 3),
      "passed",
      "reaches its atLeast",
    ],
  ])("with %s", (_, cases, result, words) => {
    expect(decideReplay(cases, rule)).toMatchObject({ result, message: expect.stringContaining(words) });
  });

  it.each([1, 5, 12, 29, 30, 31, 45, 100, 500])(
    "of equal variants on %i cases fails at most one time in twenty",
    (count) => {
      const random = seeded(count);
      // Noisy scores and a flaky service, under which both tests can fire.
      const draw = () => (random() < 0.2 ? NONE : resultOf(1 + Math.floor(random() * 4)));
      const fails = () => {
        const cases = Array.from({ length: count }, (_, id) => ({
          id: String(id),
          before: draw(),
          after: draw(),
        }));
        return decideReplay(cases, rule).result === "failed";
      };
      expect(Array.from({ length: 2000 }, fails).filter(Boolean).length / 2000).toBeLessThanOrEqual(0.05);
    },
  );
});

it("answers that scored the worst before cannot show a drop, so only a clear gain passes", () => {
  expect(decideReplay(some(40, 1, 1), rule)).toMatchObject({
    result: "unclear",
    message: expect.stringContaining("No drop could show"),
  });
  expect(decideReplay(some(40, 1, 3), rule).result).toBe("passed");
});
