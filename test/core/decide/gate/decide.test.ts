import { expect, it } from "vitest";
import { nextChangeAt } from "../../../../src/core/decide/gate/decide.ts";
import { explain } from "../../../../src/core/decide/gate/explain.ts";
import { timeToClose } from "../../../../src/core/decide/gate/forecast.ts";
import { countLag, judgesLag } from "../../../../src/core/decide/gate/lag.ts";
import { ladderDuration } from "../../../../src/core/decide/policy/ladder-forecast.ts";
import { defaultPolicy } from "../../../../src/core/decide/policy/policy.ts";
import { DAY, HOUR, MINUTE } from "../../../../src/core/time/duration.ts";
import { testWindow } from "../../../support/window.ts";

const healthy = (policy) => testWindow(policy).fill("baseline", [3, 4], 200).fill("canary", [3, 4], 200);
/** A drop of 0.25 at p near 0.02. */
const doubtful = (policy) =>
  testWindow(policy).fill("baseline", [4, 4, 4, 1], 200).fill("canary", [4, 4, 3, 1], 200);

it("a clear pass waits for the step's minimum time", () => {
  expect(healthy().verdict(5 * MINUTE - 1)).toEqual({ kind: "collect", need: "time" });
  expect(healthy().verdict(5 * MINUTE)).toEqual({ kind: "advance", closing: "clear" });
});

it("a clear pass waits for five times the judges' lag", () => {
  expect(healthy().verdict(49 * MINUTE, { lagMs: 10 * MINUTE }).kind).toBe("collect");
  expect(healthy().verdict(50 * MINUTE, { lagMs: 10 * MINUTE }).kind).toBe("advance");
});

it("a clear abort waits for neither time nor a pause", () => {
  const window = testWindow().fill("baseline", [3, 4], 200).fill("canary", [1, 2], 200);
  expect(window.verdict(0, { paused: true })).toMatchObject({ kind: "abort", code: "score-drop" });
});

it("a pause blocks an advance and stops the deadline's clock", () => {
  expect(healthy().verdict(100 * HOUR, { paused: true }).kind).toBe("collect");
  expect(testWindow().verdict(80 * HOUR, { pausedMs: 10 * HOUR }).kind).toBe("collect");
  expect(testWindow().verdict(82 * HOUR, { pausedMs: 10 * HOUR }).code).toBe("inconclusive");
});

/** 400 canary scores that come from a few subjects. */
function fromFew(subjects, scoreOf) {
  const window = testWindow({ guardrails: false }).fill("baseline", [3, 4], 200);
  for (let index = 0; index < 400; index++)
    window.score("canary", scoreOf(index % subjects), `user-${index % subjects}`);
  return window.verdict();
}

it("too few subjects cannot pass, but a clear drop aborts from five up", () => {
  expect(fromFew(19, () => 4)).toEqual({ kind: "collect", need: "minimums" });
  expect(fromFew(5, () => 1)).toMatchObject({ kind: "abort", code: "score-drop" });
  expect(fromFew(4, () => 1)).toEqual({ kind: "collect", need: "minimums" });
});

it("one unhappy subject among five is no clear drop", () => {
  expect(fromFew(5, (subject) => (subject === 0 ? 1 : 3.5))).toEqual({ kind: "collect", need: "minimums" });
});

it("a step with no verdict says which way the evidence leaned", () => {
  const messageFor = (scores) => {
    const window = testWindow().fill("baseline", [3, 4], 100).fill("canary", scores, 100);
    return explain(window.read(72 * HOUR), window.policy, 72 * HOUR).message;
  };
  expect(messageFor([2, 3])).toContain("The evidence leaned toward a regression. Average 2.50 against 3.50");
  expect(messageFor([3, 4])).toContain("The evidence leaned against a regression. Average 3.50 against 3.50");
});

it("a baseline at the worst end holds the step, unless the canary is clearly better", () => {
  const against = (scores) => testWindow().fill("baseline", [1, 1, 1, 1.4], 200).fill("canary", scores, 200);
  expect(against([1]).verdict()).toMatchObject({ kind: "hold", holds: [{ code: "scores-at-floor" }] });
  expect(against([2, 3]).verdict().kind).toBe("advance");
});

it("an abort that is not clear yet reads as confirming, with its numbers", () => {
  const window = doubtful();
  expect(explain(window.read(), window.policy, MINUTE)).toEqual({
    code: "confirming",
    message:
      "Abort rule met, confirming. Traffic will not grow. " +
      "Average 3.00 against 3.25 (drop 0.25, limit 0.15; p = 0.024; 200 and 200 judged).",
  });
});

it("the rule is read as it stands when the window is full, or at the deadline", () => {
  expect(doubtful({ gate: { maxInteractions: 200 } }).verdict()).toEqual({
    kind: "abort",
    code: "score-drop",
    closing: "full",
    holds: [],
  });
  expect(doubtful().verdict(72 * HOUR)).toEqual({
    kind: "abort",
    code: "score-drop",
    closing: "deadline",
    holds: [],
  });
});

it("a step that is still held at its deadline is inconclusive", () => {
  const window = healthy();
  window.totals.arms.canary.refused = 50;
  expect(window.verdict().kind).toBe("hold");
  expect(window.verdict(72 * HOUR).code).toBe("inconclusive");
});

it("the next change without evidence is the minimum time, then the stall, then the deadline", () => {
  const reading = testWindow().read();
  const times = [0, 5 * MINUTE, HOUR, 72 * HOUR].map((now) => nextChangeAt(reading, defaultPolicy, now));
  expect(times).toEqual([5 * MINUTE, HOUR, 72 * HOUR, Infinity]);
});

it("the lag is the 99th percentile, never understated and at most 10% over", () => {
  const lags = {};
  for (let index = 0; index < 1000; index++) countLag(lags, index < 980 ? 1000 : index < 995 ? 60_000 : DAY);
  expect(judgesLag(lags)).toBeGreaterThanOrEqual(60_000);
  expect(judgesLag(lags)).toBeLessThan(66_000);
});

it("a window that is a quarter full after ten minutes is forecast to take thirty more", () => {
  const window = testWindow().fill("baseline", [3, 4], 100).fill("canary", [3, 4], 50);
  for (const arm of Object.values(window.totals.arms)) arm.lastScoreAt = 10 * MINUTE;
  const forecastAt = (minutes) => timeToClose(window.read(minutes * MINUTE), window.policy, minutes * MINUTE);
  // It does not grow while no score comes, and is withdrawn once the step has stalled.
  expect([10, 20, 70].map(forecastAt)).toEqual([30 * MINUTE, 30 * MINUTE, null]);
});

it("the default ladder is forecast at about ten hours for 50,000 replies a day", () => {
  expect(ladderDuration(defaultPolicy, 50_000) / DAY).toBeCloseTo(0.4, 1);
});
