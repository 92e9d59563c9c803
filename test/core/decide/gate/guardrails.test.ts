import { expect, it } from "vitest";
import { clearAbortAlpha, noEarlierSteps } from "../../../../src/core/decide/gate/earlier-steps.ts";
import { defaultPolicy } from "../../../../src/core/decide/policy/policy.ts";
import { HOUR } from "../../../../src/core/time/duration.ts";
import { seeded } from "../../../../src/offline/simulation/random.ts";
import { testWindow } from "../../../support/window.ts";

/** A window whose scores pass, with 200 values of a metric in each arm. */
function measured(name, figureOf, policy) {
  const window = testWindow(policy).fill("baseline", [3, 4], 200).fill("canary", [3, 4], 200);
  for (const arm of ["baseline", "canary"])
    for (let index = 0; index < 200; index++) window.measure(arm, name, figureOf(arm, index));
  return window;
}

const stateOf = (window, name) => window.read().guardrails.find((one) => one.name === name).state;

it("one huge request does not trip a metric, and neither does one subject's many", () => {
  const window = measured("latencyMs", (_, index) => 500 + index);
  window.measure("canary", "latencyMs", 1e9);
  for (let count = 0; count < 1000; count++) window.measure("canary", "latencyMs", 60_000, "busy-user");
  expect([stateOf(window, "latencyMs"), window.verdict().kind]).toEqual(["collecting", "advance"]);
});

it("a clear change that stays under its limit trips nothing", () => {
  const window = measured("latencyMs", (arm, index) => (arm === "canary" ? 1.6 : 1) * (500 + index));
  expect(window.read().guardrails.find(({ name }) => name === "latencyMs")).toMatchObject({
    state: "within",
    clearChange: "worse",
  });
});

it("maxDrop guards a metric of which more is better", () => {
  const policy = { guardrails: { metrics: { cited: { maxDrop: 0.1 } } } };
  const cited = (lowArm) => (arm, index) => Number(index % 10 < (arm === lowArm ? 4 : 9));
  expect(measured("cited", cited("canary"), policy).verdict()).toMatchObject({
    kind: "abort",
    code: "guardrail",
  });
  expect(measured("cited", cited("baseline"), policy).verdict().kind).toBe("advance");
});

it("a guardrail with no data says so, and holds the step only if the team declared it", () => {
  const byDefault = measured("other", () => 1);
  expect([stateOf(byDefault, "cost"), stateOf(byDefault, "other"), byDefault.verdict().kind]).toEqual([
    "no-data",
    "unguarded",
    "advance",
  ]);
  const declared = measured("other", () => 1, { guardrails: { metrics: { toxicity: { maxRise: 0.02 } } } });
  expect(declared.verdict()).toMatchObject({ kind: "hold", holds: [{ code: "guardrail-no-data" }] });
  expect(declared.verdict(72 * HOUR)).toMatchObject({ kind: "abort", code: "inconclusive" });
});

it("a metric that is often no number holds the step only if it is guarded", () => {
  const oftenLost = (_, index) => (index % 5 === 0 ? null : 100);
  expect(measured("tokens", oftenLost).verdict()).toMatchObject({ holds: [{ code: "metrics-lost" }] });
  expect(measured("other", oftenLost).verdict().kind).toBe("advance");
});

it("a flood of metric names is bounded, and leaves room for a guarded one", () => {
  const window = testWindow();
  for (let index = 0; index < 500; index++) window.measure("canary", `name-${index}`, 1);
  window.measure("canary", "cost", 1);
  expect(Object.keys(window.totals.series)).toHaveLength(51);
  expect(stateOf(window, "cost")).toBe("collecting");
});

it("a step that lacks its minimums goes on past its deadline while scores come, for three times as long at most", () => {
  const window = testWindow().fill("baseline", [3, 4], 100).fill("canary", [3, 4], 100);
  const verdictAt = (hours, lastScoreHours) => {
    for (const arm of Object.values(window.totals.arms)) arm.lastScoreAt = lastScoreHours * HOUR;
    return window.verdict(hours * HOUR);
  };
  expect(verdictAt(100, 99)).toEqual({ kind: "collect", need: "minimums" });
  expect(verdictAt(100, 40)).toMatchObject({ code: "inconclusive" });
  expect(verdictAt(216, 215)).toMatchObject({ code: "inconclusive" });
});

it("an abort is clear later after healthy steps, and sooner after doubtful ones", () => {
  const after = (drop) => clearAbortAlpha({ drop: { weight: 100, weightedSum: 100 * drop } }, defaultPolicy);
  expect(clearAbortAlpha(noEarlierSteps(), defaultPolicy)).toBeCloseTo(0.007, 9);
  expect([after(0.04), after(0.06)]).toEqual([0.001, 0.025]);
});

it.each([
  ["equal variants pass", 0.2, "within"],
  ["a real rise still trips", 0.8, "tripped"],
])(
  "when the judge that names an issue sees a tenth of the baseline and all of the canary, %s",
  (_, canaryRate, state) => {
    const window = testWindow({}, 5);
    const random = seeded(1);
    for (let index = 0; index < 1000; index++) {
      for (const [arm, isSeen, rate] of [
        ["baseline", index % 10 === 0, 0.2],
        ["canary", true, canaryRate],
      ]) {
        const safety = { judge: "safety", score: 3, issues: random() < rate ? ["unsafe"] : undefined };
        window.score(arm, [{ judge: "quality", score: 3 + (index % 2) }, ...(isSeen ? [safety] : [])]);
      }
    }
    expect(stateOf(window, "unsafe")).toBe(state);
  },
);

it("a guardrail that is still being confirmed keeps the step open past its deadline", () => {
  const policy = { guardrails: { metrics: { flagged: { maxRise: 0.02 } } } };
  const window = measured("flagged", (arm, index) => Number(index < (arm === "canary" ? 10 : 2)), policy);
  for (const arm of Object.values(window.totals.arms)) arm.lastScoreAt = 72 * HOUR;
  expect(window.verdict(73 * HOUR)).toEqual({ kind: "collect", need: "guardrail" });
});

it("a declared guardrail with no data does not pass at a deadline that comes before the minimum time", () => {
  const policy = {
    step: { minDuration: "2h", maxDuration: "1h" },
    guardrails: { metrics: { toxicity: { maxRise: 0.02 } } },
  };
  expect(measured("other", () => 1, policy).verdict(HOUR)).toMatchObject({
    kind: "abort",
    code: "inconclusive",
  });
});
