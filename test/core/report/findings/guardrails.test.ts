import { expect, it } from "vitest";
import { newInteraction } from "../../../../src/core/measure/evidence/interaction.ts";
import { ANY_POOR, findingKeysOf } from "../../../../src/core/report/findings/finding-key.ts";
import { convertScore } from "../../../../src/core/report/findings/scales.ts";
import { startSummary } from "../../../../src/core/report/findings/traffic-summary.ts";
import { checkFault } from "../../../../src/core/report/findings/verify.ts";

const HIGHER = { min: 1, max: 4 };
const LOWER = { min: 0, max: 1, better: "lower" };

function judged(id, score, category) {
  const scores = [{ judge: "own", score, category }];
  return { ...newInteraction(id, 0), variant: "v3", subject: id, reported: true, scores };
}

function summaryOf(scale, scoresByCategory) {
  const summary = startSummary(scale);
  for (const [category, score] of Object.entries(scoresByCategory))
    for (let index = 0; index < 100; index++) summary.count(judged(`${category}-${index}`, score, category));
  return summary.finish();
}

it("where lower is better, a high score is the poor one, and converts to a low one", () => {
  expect([0.9, 0.1].map((score) => findingKeysOf(judged("one", score), LOWER).has(ANY_POOR))).toEqual([
    true,
    false,
  ]);
  expect(convertScore(1, LOWER, HIGHER)).toBe(1);
  const fault = { kind: "drop", baselineMean: 0.1, maxDrop: 0.05, scale: LOWER, variant: "v2" };
  expect([0.4, 0.05].map((all) => checkFault(fault, summaryOf(LOWER, { all })).result)).toEqual([
    "confirmed",
    "gone",
  ]);
});

it("a category's rollback is fixed only when that category is back", () => {
  const fault = { kind: "drop", category: "refunds", baselineMean: 3, maxDrop: 0.45, variant: "v2" };
  const resultAt = (refunds) => checkFault(fault, summaryOf(HIGHER, { refunds, billing: 4 })).result;
  expect([resultAt(2), resultAt(3)]).toEqual(["confirmed", "gone"]);
});

it("good scores do not close the ticket of a metric's rollback", () => {
  const fault = { kind: "unmeasured", label: "latencyMs", variant: "v2" };
  expect(checkFault(fault, summaryOf(HIGHER, { all: 4 })).result).toBe("unproven");
});
