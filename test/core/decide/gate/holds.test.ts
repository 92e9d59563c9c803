import { describe, expect, it } from "vitest";
import { seeded } from "../../../../src/offline/simulation/random.ts";
import { testWindow } from "../../../support/window.ts";

const holdsOf = (window) => window.verdict().holds?.map(({ code }) => code) ?? [];

describe("the split", () => {
  /** Reports subjects until the hold is in the wanted state, and returns how many that took, or null. */
  const reportUntil = (window, isHeld, share, random, limit) => {
    for (let count = 1; count <= limit; count++) {
      window.reply(random() < share ? "canary" : "baseline", { now: count * 10_000 });
      if ((window.totals.split.off !== null) === isHeld) return count;
    }
    return null;
  };

  it("holds when the canary gets three times its share, and clears once it does not", () => {
    const [window, random] = [testWindow(), seeded(1)];
    expect(reportUntil(window, true, 0.3, random, 500)).not.toBeNull();
    expect(holdsOf(window)).toEqual(["split-off"]);
    expect(reportUntil(window, false, 0.1, random, 1000)).not.toBeNull();
    expect(holdsOf(window)).toEqual([]);
  });

  it("clears at a 1% step, where a count as small as the first could never be within the factor", () => {
    const [window, random] = [testWindow({ steps: [1] }), seeded(2)];
    expect(reportUntil(window, true, 1, random, 20)).not.toBeNull();
    expect(reportUntil(window, false, 0.01, random, 10_000)).not.toBeNull();
  });

  it("holds at most 1 of 500 windows that follow their weight", () => {
    const random = seeded(3);
    const held = Array.from({ length: 500 }, () => reportUntil(testWindow(), true, 0.1, random, 5000)).filter(
      Boolean,
    );
    expect(held.length).toBeLessThanOrEqual(1);
  });

  it("does not hold when one arm's reports come first, and lets no step pass until the other's have had a minute", () => {
    const window = testWindow().fill("baseline", [3, 4], 400).fill("canary", [3, 4], 400);
    const now = 20 * 60_000;
    for (let index = 0; index < 31; index++) window.reply("canary", { now });
    expect(window.verdict(now)).toEqual({ kind: "collect", need: "split" });
    expect(window.verdict(now + 60_000).holds.map(({ code }) => code)).toContain("split-off");
    for (let index = 0; index < 279; index++) window.reply("baseline", { now: now + 5000 });
    expect(window.verdict(now + 60_000)).toMatchObject({ kind: "advance" });
  });

  it("counts a subject once, and nobody in the first minute", () => {
    const window = testWindow();
    for (let index = 0; index < 500; index++) {
      window.reply("canary", { subject: "busy" });
      window.reply("canary", { windowAge: 59_000 });
    }
    expect(window.totals.split.subjects).toEqual({ baseline: 0, canary: 1 });
  });
});

describe("the panel", () => {
  const withJudge = (baselineShare, canaryShare, random) => {
    const window = testWindow();
    for (const [arm, share] of Object.entries({ baseline: baselineShare, canary: canaryShare })) {
      for (let index = 0; index < 300; index++) {
        window.score(
          arm,
          (random() < share ? ["steady", "flaky"] : ["steady"]).map((judge) => ({ judge, score: 3 })),
        );
      }
    }
    return window;
  };

  it("holds when a judge answers for one arm far less", () => {
    expect(withJudge(1, 0.7, seeded(1)).verdict().holds).toMatchObject([
      { code: "panel-lopsided", message: expect.stringContaining('judge "flaky"') },
    ]);
  });

  it("holds at most 2 of 500 windows in which a judge fails for both arms alike", () => {
    const random = seeded(2);
    const held = Array.from({ length: 500 }, () => holdsOf(withJudge(0.7, 0.7, random))).flat();
    expect(held.length).toBeLessThanOrEqual(2);
  });
});

describe("lost scores", () => {
  it("hold past 2%, but not for one bad score among the first few", () => {
    const window = testWindow().fill("canary", [3], 5);
    window.totals.arms.canary.refused = 1;
    expect(holdsOf(window)).toEqual([]);

    window.fill("canary", [3], 485).fill("baseline", [3], 490).totals.arms.canary.refused = 20;
    expect(holdsOf(window)).toEqual([]);
    window.totals.arms.canary.refused = 21;
    expect(holdsOf(window)).toEqual(["scores-lost"]);
  });

  it("do not block an abort that they cannot explain", () => {
    const window = testWindow().fill("baseline", [4], 200).fill("canary", [1, 2], 200);
    window.totals.arms.canary.refused = 100;
    expect(window.verdict()).toMatchObject({ code: "score-drop", holds: [{ code: "scores-lost" }] });
  });

  it.each(["baseline", "canary"])("of the %s block an abort that they can explain", (arm) => {
    const window = testWindow().fill("baseline", [3, 4], 400).fill("canary", [3, 3, 3, 4], 400);
    expect(window.verdict().code).toBe("score-drop");
    window.totals.arms[arm].refused = 200;
    expect(holdsOf(window)).toEqual(["scores-lost"]);
    expect(window.verdict().kind).toBe("hold");
  });
});
