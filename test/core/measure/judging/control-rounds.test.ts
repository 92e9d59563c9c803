import { describe, expect, it } from "vitest";
import { describeBlindPanel } from "../../../../src/core/measure/judging/blind-panel.ts";
import {
  addOutcome,
  isClearlyLower,
  isInRound,
  NO_CONTROLS,
} from "../../../../src/core/measure/judging/control-rounds.ts";
import { DAY, HOUR } from "../../../../src/core/time/duration.ts";

const FLAGGED = { ...NO_CONTROLS, isFlagged: true };

function afterRound(nextOutcome, start = NO_CONTROLS) {
  let record = start;
  while (isInRound(record, 0)) record = addOutcome(record, nextOutcome(), 0);
  return record;
}

/** The exact chance that a round ends with a flag, and its mean length, by following every way that it can go. */
function oddsOfRound(catchRate, start = NO_CONTROLS) {
  const odds = { flagged: 0, controls: 0 };
  let open = [{ record: start, chance: 1 }];
  while (open.length > 0) {
    const next = new Map();
    for (const { record, chance } of open) {
      odds.controls += chance;
      for (const [outcome, rate] of Object.entries({ caught: catchRate, missed: 1 - catchRate })) {
        const after = addOutcome(record, outcome, 0);
        const before = next.get(after.round.caught)?.chance ?? 0;
        if (!after.lastRound) next.set(after.round.caught, { record: after, chance: before + chance * rate });
        else if (after.isFlagged) odds.flagged += chance * rate;
      }
    }
    open = [...next.values()];
  }
  return odds;
}

it.each([
  ["poor", "acceptable", true],
  ["acceptable", "good", true],
  ["good", "excellent", false],
  ["acceptable", "acceptable", false],
  ["acceptable", "poor", false],
])("a wrong reply graded %s, beside a real one graded %s, is clearly lower: %s", (wrong, real, expected) => {
  expect(isClearlyLower(wrong, real)).toBe(expected);
});

describe("a round", () => {
  it.each([
    ["passes a judge after 8 catches", NO_CONTROLS, "caught", 8, false],
    ["flags one after 8 misses", NO_CONTROLS, "missed", 8, true],
    ["clears a flag after 12 catches", FLAGGED, "caught", 12, false],
    ["with no answers ends, and flags nobody", NO_CONTROLS, "unanswered", 60, false],
    ["with no answers ends, and clears nobody", FLAGGED, "unanswered", 60, true],
  ])("%s", (_, start, outcome, count, isFlagged) => {
    expect(afterRound(() => outcome, start)).toMatchObject({ isFlagged, lastRound: { [outcome]: count } });
  });

  it("comes again after a day, or an hour if the judge is flagged, and takes no outcome until then", () => {
    const [passed, flagged] = [afterRound(() => "caught"), afterRound(() => "missed")];
    expect([DAY - 1, DAY].map((now) => isInRound(passed, now))).toEqual([false, true]);
    expect([HOUR - 1, HOUR].map((now) => isInRound(flagged, now))).toEqual([false, true]);
    expect(addOutcome(passed, "missed", DAY - 1)).toEqual(passed);
  });

  // The table in docs/judging.md.
  it.each([
    [0.9, 5.2e-8, 11],
    [0.8, 8.1e-5, 16],
    [0.7, 0.01, 29],
    [5 / 12, 0.97, 26],
    [0, 1, 8],
  ])(
    "flags a judge that catches %f of its controls with chance %f, in %i controls",
    (rate, flagged, controls) => {
      const odds = oddsOfRound(rate);
      expect([Number(odds.flagged.toPrecision(2)), Math.round(odds.controls)]).toEqual([flagged, controls]);
    },
  );

  it("seldom clears a judge that grades at random", () => {
    expect(oddsOfRound(5 / 12, FLAGGED).flagged).toBeGreaterThan(0.998);
  });
});

describe("whether the panel is blind", () => {
  const [sound, blind] = [afterRound(() => "caught"), afterRound(() => "missed")];
  const silent = afterRound(() => "unanswered");

  it.each([
    ["with one flagged judge alone", [{ controls: blind }], true],
    ["with two flagged of three", [{ controls: blind }, { controls: blind }, { controls: sound }], true],
    ["with one flagged of two", [{ controls: blind }, { controls: sound }], false],
    ["when that one weighs more", [{ controls: blind, weight: 2 }, { controls: sound }], true],
    ["when the sound one is down", [{ controls: blind }, { controls: sound, isFailing: true }], true],
    ["when the other gives no verdicts", [{ controls: blind }, { controls: silent }], true],
    ["before any control", [{ controls: NO_CONTROLS }], false],
  ])("%s", (_, judges, isBlind) => {
    const panel = judges.map((judge, index) => ({ name: `judge-${index}`, weight: 1, ...judge }));
    expect(describeBlindPanel(panel) !== null).toBe(isBlind);
  });
});
