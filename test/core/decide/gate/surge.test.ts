import { describe, expect, it } from "vitest";
import { MAX_CLUSTERS } from "../../../../src/core/decide/gate/count-errors.ts";
import { seeded } from "../../../../src/offline/simulation/random.ts";
import { testWindow } from "../../../support/window.ts";

function repeat(times, action) {
  for (let index = 0; index < times; index++) action(index);
}

it("a surge needs five subjects", () => {
  const window = testWindow();
  repeat(4, () => window.reply("canary", { errors: ["new"] }));
  expect(window.verdict(0).kind).toBe("collect");
  window.reply("canary", { errors: ["new"] });
  expect(window.verdict(0)).toMatchObject({ code: "error-surge", cluster: { id: "new" } });
});

it("errors whose messages never repeat surge as any error", () => {
  const window = testWindow();
  repeat(8, (index) => window.reply("canary", { errors: [`unique-${index}`] }));
  expect(window.verdict().cluster.id).toBe("any-error");
});

it("clusters past the limit share one bucket, which is still tested", () => {
  const window = testWindow();
  repeat(MAX_CLUSTERS, (index) => window.reply("baseline", { errors: [`old-${index}`] }));
  repeat(12, (index) => window.reply("canary", { errors: [`new-${index}`] }));
  expect(window.totals.clusters).toHaveLength(MAX_CLUSTERS + 1);
  expect(window.verdict().cluster).toMatchObject({ id: "(other)", subjects: { baseline: 0, canary: 12 } });
});

it("errors in the share of the step before are no surge", () => {
  const window = testWindow({ steps: [50, 5] }, 2);
  for (const arm of ["baseline", "canary"])
    repeat(100, () => window.reply(arm, { errors: ["old"], windowAge: 0 }));
  expect(window.verdict().kind).toBe("collect");
});

describe("failures, over seeded windows of 20,000 replies at 50%", () => {
  const aborts = (baselineRate, canaryRate, runs) => {
    const random = seeded(7);
    const abortsOnce = () => {
      const window = testWindow({ steps: [50] });
      for (let index = 1; index <= 20_000; index++) {
        const arm = random() < 0.5 ? "canary" : "baseline";
        window.reply(arm, {
          failed: random() < (arm === "canary" ? canaryRate : baselineRate),
          windowAge: 0,
        });
        if (index % 100 === 0 && window.verdict().kind === "abort") return true;
      }
      return false;
    };
    return Array.from({ length: runs }, abortsOnce).filter(Boolean).length;
  };

  it("14% against 10% is a surge, although it has not doubled", () => expect(aborts(0.1, 0.14, 20)).toBe(20));
  it("10% in both arms is none", () => expect(aborts(0.1, 0.1, 100)).toBe(0));
});

it("subjects that stay for more turns meet more errors, and only a rate that is up for each reply surges", () => {
  const verdictAt = (canaryRate) => {
    const [window, random] = [testWindow({ steps: [50] }), seeded(1)];
    repeat(3000, (user) => {
      repeat(2, () =>
        window.reply("baseline", { subject: `old-${user}`, failed: random() < 0.02, windowAge: 0 }),
      );
      repeat(5, () =>
        window.reply("canary", { subject: `new-${user}`, failed: random() < canaryRate, windowAge: 0 }),
      );
    });
    return window.verdict().kind;
  };
  expect([verdictAt(0.02), verdictAt(0.04)]).toEqual(["collect", "abort"]);
});

it.each([
  ["on the baseline that retries without end", "baseline", true],
  ["on the canary that never fails", "canary", false],
])("one subject %s hides no surge", (_, arm, failed) => {
  const window = testWindow();
  repeat(2000, () => window.reply(arm, { subject: "busy", failed }));
  repeat(3600, (user) => window.reply("baseline", { failed: user % 100 === 0, windowAge: 0 }));
  repeat(400, (user) => window.reply("canary", { failed: user % 10 === 0, windowAge: 0 }));
  expect(window.verdict().code).toBe("error-surge");
});
