import { expect, it } from "vitest";
import { readWatch } from "../../../../src/core/decide/gate/watch.ts";
import { seeded } from "../../../../src/offline/simulation/random.ts";
import { testWindow } from "../../../support/window.ts";

/** Hard questions score a point lower than easy ones. */
function reply(random, hardShare, { fall = 0, failing = 0.01 } = {}) {
  const category = random() < hardShare ? "hard" : "easy";
  const score = (category === "hard" ? 2 : 3) + Number(random() < 0.6) - Number(random() < fall);
  return { subject: null, failed: random() < failing, scores: [{ judge: "own", score, category }] };
}

/** A rollout that ran in the morning, when a tenth of the questions are hard. */
function morningRollout(random) {
  const window = testWindow();
  for (let count = 0; count < 1500; count++) {
    const { failed, scores } = reply(random, 0.1);
    window.reply("canary", { failed });
    window.score("canary", scores);
  }
  return (newest) =>
    readWatch({
      windows: [window.totals],
      replies: newest.slice(0, 400),
      judged: newest.slice(0, 800),
      policy: window.policy,
      watchedMs: 0,
    })[0]?.message ?? null;
}

it.each([1, 2, 3, 4, 5])(
  "a healthy day on which hard questions rise to nine tenths is no fall (seed %i)",
  (seed) => {
    const random = seeded(seed);
    const look = morningRollout(random);
    const newest = [];
    const falls = [];
    for (let minute = 0; minute < 1440; minute += 5) {
      const hardShare = 0.5 - 0.4 * Math.cos((2 * Math.PI * minute) / 1440);
      newest.unshift(...Array.from({ length: 40 }, () => reply(random, hardShare)));
      falls.push(look(newest));
    }
    expect(falls.filter(Boolean)).toEqual([]);
  },
);

it.each([
  ["a quarter of the replies fail", { failing: 0.25 }, /failed, against/],
  ["scores fall by 0.7", { fall: 0.7 }, /worse than like ones/],
])("after a healthy day, 120 replies show that %s", (_, fault, message) => {
  const random = seeded(1);
  const look = morningRollout(random);
  expect(
    look(Array.from({ length: 1000 }, (_, index) => reply(random, 0.5, index < 120 ? fault : {}))),
  ).toMatch(message);
});

it("one user's failing retries are no surge", () => {
  const retries = Array.from({ length: 300 }, () => ({ subject: "one", failed: true, scores: [] }));
  expect(morningRollout(seeded(1))(retries)).toBeNull();
});

it.each([
  ["a lenient judge stops", (score) => [{ judge: "harsh", score, category: "chat" }]],
  [
    "a judge begins to name issues",
    (score, index) => [{ judge: "harsh", score, issues: index % 5 ? [] : ["unsafe"] }],
  ],
])("it is no fall when %s", (_, scoresOf) => {
  const window = testWindow();
  for (let index = 0; index < 1000; index++) {
    const score = 2 + (index % 2);
    window.score("canary", [
      { judge: "harsh", score, category: "chat" },
      { judge: "lenient", score: 4, category: "chat" },
    ]);
  }
  const judged = Array.from({ length: 800 }, (_, index) => ({
    subject: null,
    scores: scoresOf(2 + (index % 2), index),
  }));
  expect(
    readWatch({ windows: [window.totals], replies: [], judged, policy: window.policy, watchedMs: 0 }),
  ).toEqual([]);
});
