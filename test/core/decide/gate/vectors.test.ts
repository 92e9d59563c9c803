import { describe, expect, it } from "vitest";
import { SURGE_RATIOS } from "../../../../src/core/decide/gate/checks/error-surge.ts";
import { compare, readRule } from "../../../../src/core/decide/gate/compare.ts";
import { SPLIT_RATIOS } from "../../../../src/core/decide/gate/count-split.ts";
import { logE, normalTail, studentT } from "../../../../src/core/decide/gate/distributions.ts";
import { stepSampling } from "../../../../src/core/decide/policy/ladder.ts";
import vectors from "../../../data/gate-vectors.json" with { type: "json" };
import { testWindow } from "../../../support/window.ts";

const expectRelative = (actual, expected) => expect(Math.abs(actual / expected - 1)).toBeLessThan(1e-6);

describe("the comparison matches the reference figures", () => {
  it.each(vectors.cases)("$name", (vector) => {
    const window = testWindow({ sampling: { baseline: vector.baselineSampleRate } });
    for (const arm of ["baseline", "canary"]) {
      for (const [subject, scores] of vector[arm].entries()) {
        for (const score of scores) window.score(arm, score, `${arm}-${subject}`);
      }
    }
    const verdict = window.verdict();
    // The reference's boundary for a clear abort was drawn at 0.01.
    const comparison = compare(window.totals, stepSampling(window.policy, 1), window.policy, 0.01);

    expect(readRule(comparison, window.policy)).toBe(vector.rule);
    expect(verdict.kind).toBe(vector.verdict);
    expect(comparison.test === null).toBe(vector.comparison === null);
    const actual = {
      baselineMean: comparison.baseline.mean,
      canaryMean: comparison.canary.mean,
      ...comparison.test,
    };
    for (const [key, expected] of Object.entries(vector.comparison ?? {})) {
      if (key.startsWith("p")) expectRelative(actual[key], expected);
      else expect(Math.abs(actual[key] - expected), key).toBeLessThan(1e-9);
    }
  });
});

it.each(vectors.studentT)("Student's t at $t with $df degrees of freedom", ({ t, df, cdf }) => {
  expectRelative(studentT(t, df), cdf);
});

it.each(vectors.logE)(
  "the $test evidence of $a against $b at a share of $f",
  ({ test, a, b, f, logE: expected }) => {
    expect(logE(test === "surge" ? SURGE_RATIOS : SPLIT_RATIOS, a, b, f)).toBeCloseTo(expected, 9);
  },
);

it("the normal tail is right on both sides of the change of method", () => {
  expectRelative(normalTail(1.959963984540054), 0.025);
  expectRelative(normalTail(3.090232306167813), 0.001);
});
