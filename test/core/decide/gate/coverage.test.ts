import { expect, it } from "vitest";
import { MINUTE } from "../../../../src/core/time/duration.ts";
import { seeded } from "../../../../src/offline/simulation/random.ts";
import { testWindow } from "../../../support/window.ts";

const holdsOf = (window, now) => window.verdict(now).holds?.map(({ code }) => code) ?? [];
const served = (figuresOf, policy) =>
  testWindow(policy).serveBoth(1000, (arm, index) => ({ score: 3 + (index % 2), ...figuresOf(arm, index) }));

function assigned(baseline, canary, figures = {}) {
  const window = served(() => figures);
  window.totals.arms.baseline.assigned = baseline;
  window.totals.arms.canary.assigned = canary;
  return window;
}

it("replies that go missing in one arm hold the step, and in both alike do not", () => {
  expect(holdsOf(assigned(1000, 1333))).toEqual(["replies-missing"]);
  expect(holdsOf(assigned(1333, 1000))).toEqual(["replies-missing"]);
  expect(assigned(1333, 1333).verdict().kind).toBe("advance");
});

it("one assignment for a whole thread, or no counts at all, is no gap", () => {
  expect([assigned(500, 200), assigned(0, 0)].map((window) => window.verdict().kind)).toEqual([
    "advance",
    "advance",
  ]);
});

it("slow replies that may be under way delay the step, and hold it only once they cannot be", () => {
  const window = assigned(1000, 1200, { latencyMs: MINUTE });
  expect(window.verdict(5 * MINUTE)).toEqual({ kind: "collect", need: "reports" });
  expect(holdsOf(window, 30 * MINUTE)).toEqual(["replies-missing"]);
});

it("one absurd latency does not make missing replies seem to be under way", () => {
  const window = assigned(1000, 1333, { latencyMs: 800 });
  window.measure("baseline", "latencyMs", 1.79e12);
  expect(holdsOf(window)).toEqual(["replies-missing"]);
});

it("a drop that the baseline's missing replies explain does not abort, even before it can be held", () => {
  const window = testWindow().serveBoth(600, (arm, index) => ({
    score: arm === "canary" && index % 5 === 0 ? 1 : 3.5,
  }));
  expect(window.verdict(MINUTE).code).toBe("score-drop");
  window.totals.arms.baseline.assigned = 750;
  window.totals.arms.canary.assigned = 600;
  expect(window.verdict(MINUTE).kind).toBe("collect");
});

it("scores that go missing too rarely to show in one step show over several", () => {
  const fill = (window) =>
    window.serveBoth(4000, (arm, index) => {
      const isJudged = index % 200 < (arm === "canary" ? 17 : 20);
      return { score: isJudged ? 3 + (index % 2) : undefined };
    });
  const first = fill(testWindow());
  expect(holdsOf(first)).toEqual([]);
  expect(holdsOf(fill(fill(fill(first.next()).next()).next()))).toEqual(["scores-missing"]);
});

it.each([
  [
    "a metric",
    (arm, index) => (arm === "canary" && index % 3 === 0 ? {} : { cost: 1 }),
    "cost came for 66.6% of the canary's replies and 100%",
  ],
  [
    "a category",
    (arm) => (arm === "canary" ? {} : { category: "chat" }),
    "a category came for 0% of the canary's judged",
  ],
  ["a cost above zero", (arm) => ({ cost: arm === "canary" ? 0 : 1 }), "cost is always 0 on the canary"],
])("%s that one arm lacks is no pass", (_, figuresOf, words) => {
  expect(served(figuresOf).verdict()).toMatchObject({
    holds: [{ code: "values-missing", message: expect.stringContaining(words) }],
  });
  expect(served(figuresOf, { guardrails: false }).verdict().kind).toBe("advance");
});

it("a metric from a judge that follows the asked rates is no gap", () => {
  const random = seeded(1);
  const policy = { guardrails: { metrics: { toxicity: { maxRise: 0.1 } } } };
  const window = served((arm) => (arm === "canary" || random() < 0.167 ? { toxicity: 0.01 } : {}), policy);
  expect(window.verdict().kind).toBe("advance");
});
