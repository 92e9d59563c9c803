import { describe, expect, it } from "vitest";
import { describeGuardrail } from "../../../../src/core/decide/gate/guardrails/describe-guardrail.ts";
import { seeded } from "../../../../src/offline/simulation/random.ts";
import { testWindow } from "../../../support/window.ts";

const isCanary = (arm) => arm === "canary";
const readingOf = (window, name, state) =>
  window.read(undefined, state).guardrails.find((one) => one.name === name);
const stoppedBy = ({ kind, guardrails = [] }) => [kind, ...guardrails.map(({ key }) => key)];

/** Scores that pass, each with the figures that `figuresOf` gives. */
function served(figuresOf, policy, count = 400) {
  return testWindow(policy).serveBoth(count, (arm, index) => ({
    score: 3 + (index % 2),
    ...figuresOf(arm, index),
  }));
}

describe("a metric's harm is sized as it is paid", () => {
  it("when under 1% of the replies carry it", () => {
    const cost = (arm, index) => ({
      cost: (1 + (index % 7)) * (isCanary(arm) && index % 200 === 0 ? 500 : 1),
    });
    const window = served(cost, {}, 4000);
    expect(stoppedBy(window.verdict())).toEqual(["pause", "metric:cost"]);
    expect(describeGuardrail(readingOf(window, "cost"))).toBe("cost 14 against 4 (limit 2 times)");
  });

  it("when a few busy subjects carry it", () => {
    const window = served(
      (arm, index) => {
        if (index % 2 === 0) return { cost: 1 };
        return { subject: `${arm}-${index % 40}`, cost: isCanary(arm) ? 8 : 1 };
      },
      {},
      2000,
    );
    expect(readingOf(window, "cost")).toMatchObject({
      state: "tripped",
      means: { baseline: 1, canary: 4.5 },
    });
  });

  it("when only its 95th percentile is past the ratio", () => {
    const window = served((arm, index) => ({ latencyMs: isCanary(arm) && index % 12 === 0 ? 8000 : 800 }));
    expect(stoppedBy(window.verdict())).toEqual(["pause", "metric:latencyMs"]);
    expect(describeGuardrail(readingOf(window, "latencyMs"))).toMatch(
      /^latencyMs 1,412 against 800 \(8,\d+ against 790 at the 95th percentile; limit 2 times\)$/,
    );
  });
});

describe("one value", () => {
  const policy = { guardrails: { metrics: { logProbability: { maxDrop: 1 } } } };
  const withOne = (oddArm, odd, canaryMean) =>
    served((arm, index) => {
      const usual = (isCanary(arm) ? canaryMean : -1.1) + (index % 5) / 10;
      return { logProbability: arm === oddArm && index === 0 ? odd : usual };
    }, policy).verdict().kind;

  it.each([
    ["baseline", -9999],
    ["canary", 9999],
  ])("of the %s, at %d, hides no harm", (arm, odd) => expect(withOne(arm, odd, -3.1)).toBe("abort"));

  it.each([
    ["baseline", 9999],
    ["canary", -9999],
  ])("of the %s, at %d, does not carry a small clear change past the limit", (arm, odd) =>
    expect(withOne(arm, odd, -1.5)).toBe("advance"),
  );

  it("of the baseline hides no harm that few replies carry", () => {
    const cost = (arm, index) => {
      if (isCanary(arm)) return { cost: index % 200 === 0 ? 500 : 1 };
      return { cost: index === 0 ? 1e9 : 1 };
    };
    expect(readingOf(served(cost, {}, 5000), "cost")).toMatchObject({ state: "tripped", pastIn: "trimmed" });
  });

  it("among zeros neither trips a guardrail nor hides a harm", () => {
    const costs = (ofCanary, ofBaseline) =>
      served((arm, index) => ({ cost: (isCanary(arm) ? ofCanary : ofBaseline)(index) })).verdict().kind;
    const once = (index) => (index === 0 ? 1e6 : 0);
    expect(costs(once, () => 0)).toBe("advance");
    expect(costs((index) => Number(index % 5 === 0), once)).toBe("pause");
  });
});

it("an approval accepts the harm that was shown, and not one and a half times it", () => {
  const costing = (factor) =>
    served((arm, index) => ({ cost: (10 + (index % 3)) * (isCanary(arm) ? factor : 1) }));
  const accepted = costing(2.5).verdict().guardrails;
  expect([3.5, 4].map((factor) => readingOf(costing(factor), "cost", { accepted }).state)).toEqual([
    "accepted",
    "tripped",
  ]);
});

it("each approval stands, although the steps so far and this one are worst in different figures", () => {
  const slow = (every, factor) => (arm, index) => ({
    score: 3 + (index % 2),
    latencyMs: (700 + (index % 200)) * (isCanary(arm) && index % every === 0 ? factor : 1),
  });
  const first = testWindow().serveBoth(2000, slow(12, 10));
  const second = first.next().serveBoth(1000, slow(33, 150));
  const accepted = [...first.verdict().guardrails];
  for (const _ of [1, 2]) accepted.push(...(second.verdict(undefined, { accepted }).guardrails ?? []));
  expect(second.verdict(undefined, { accepted }).kind).toBe("advance");
});

it("stating a guardrail on large subjects holds no step that has none", () => {
  expect(served(() => ({}), { guardrails: { largeSubjects: { action: "abort" } } }).verdict().kind).toBe(
    "advance",
  );
});

it("a harm that is probable but not clear when the window is full goes to a person", () => {
  const policy = { gate: { maxInteractions: 200 }, guardrails: { metrics: { flagged: { maxRise: 0.02 } } } };
  const flagged = (count) => (arm, index) => ({ flagged: Number(index < (isCanary(arm) ? count : 2)) });
  expect(stoppedBy(served(flagged(14), policy, 200).verdict())).toEqual(["pause", "metric:flagged"]);
  expect(served(flagged(7), policy, 200).verdict().kind).toBe("advance");
});

it("a guardrail trips from five subjects up", () => {
  const unsafeFor = (subjects) =>
    served((arm, index) => ({
      subject: `${arm}-${index % (isCanary(arm) ? subjects : 100)}`,
      issues: isCanary(arm) ? ["unsafe"] : [],
    })).verdict();
  expect(stoppedBy(unsafeFor(5))).toEqual(["abort", "issue:unsafe"]);
  expect(unsafeFor(4).kind).toBe("collect");
});

describe("under a hold, a guardrail", () => {
  /** The judge skips a tenth of one arm's replies. */
  const skipping = (skippedArm, canaryRate) =>
    served(
      (arm, index) => {
        if (arm === skippedArm && index % 10 === 1) return { score: undefined };
        return { issues: isCanary(arm) && index % 100 < 100 * canaryRate ? ["unsafe"] : [] };
      },
      { sampling: { baseline: 1, canary: 1 } },
    ).verdict();

  it("trips if the flaw cannot explain it", () => {
    expect(skipping("canary", 0.12)).toMatchObject({
      code: "guardrail",
      holds: [{ code: "scores-missing" }],
    });
    expect(skipping("baseline", 0.6).code).toBe("guardrail");
  });

  it("does not if it can", () => expect(skipping("baseline", 0.12).kind).toBe("hold"));
});

describe("users who leave after a ruined reply", () => {
  /** Threads of five turns, in which `leaving` of each arm's users get one reply. The baseline is sampled. */
  const threads = (leaving) => {
    const [window, random] = [testWindow(), seeded(1)];
    for (const [arm, users, rate] of [
      ["baseline", 3000, 0.167],
      ["canary", 400, 1],
    ]) {
      for (let user = 0; user < users; user++) {
        const leaves = user % 100 < leaving[arm];
        for (let turn = 0; turn < (leaves ? 1 : 5); turn++) {
          const score = leaves ? 1 : 3 + Number(random() < 0.5);
          window.serve(arm, { subject: `${arm}-${user}`, score: random() < rate ? score : undefined });
        }
      }
    }
    return window;
  };

  it("are seen with each subject once", () => {
    expect(stoppedBy(threads({ baseline: 0, canary: 15 }).verdict())).toEqual(["abort", "score:perSubject"]);
  });

  it("are no harm if they leave both arms, although a sample of replies misses most of them", () => {
    const { baseline, canary } = readingOf(threads({ baseline: 25, canary: 25 }), "perSubject").means;
    expect(Math.abs(baseline - canary)).toBeLessThan(0.1);
  });
});

describe("a large subject that moves to the canary", () => {
  const afterMove = (ownFall, everyonesFall) => {
    const fill = (window, arm, own, all) => {
      window.serveBoth(400, (_, index) => ({ score: 3 + (index % 2) - all }));
      for (let index = 0; index < 100; index++)
        window.serve(arm, { subject: "large", score: 3 + (index % 2) - all - own });
      return window;
    };
    const before = fill(testWindow({ steps: [20, 50] }), "baseline", 0, 0);
    return readingOf(fill(before.next(), "canary", ownFall, everyonesFall), "largeSubjects").state;
  };

  it("is compared with its own scores", () =>
    expect([afterMove(0.7, 0), afterMove(0.2, 0)]).toEqual(["tripped", "within"]));
  it("less what the baseline has changed since", () => expect(afterMove(0, 0.7)).toBe("within"));
});

describe("labels that come from the reply", () => {
  const relabelled = (baseline, canary) =>
    served(
      (arm, index) => {
        if (index % 25 === 0) return isCanary(arm) ? canary : baseline;
        return { category: index % 25 < 3 ? "coding" : "chat" };
      },
      {},
      1000,
    );

  it("pause for a new category that scores low, and name the shift", () => {
    const window = relabelled({ category: "refunds" }, { category: "refusal", score: 1 });
    expect(stoppedBy(window.verdict())).toEqual(["pause", "category:(mix)"]);
    expect(readingOf(window, "(mix)").remark).toContain("refusal 4% against 0%");
  });

  it("pause for a category that has vanished into the others", () => {
    expect(relabelled({ category: "refunds" }, { category: "chat", score: 1 }).verdict().kind).toBe("pause");
  });

  it("pass a category that has only been renamed", () => {
    expect(relabelled({ category: "refunds" }, { category: "refund" }).verdict().kind).toBe("advance");
  });

  it("do not abort a category that has taken in harder requests", () => {
    const window = served(
      (arm, index) => {
        if (index % 10 === 0)
          return isCanary(arm) ? { category: "coding", score: 2 } : { category: "hard", score: 1 };
        return { category: index % 10 === 1 ? "coding" : "chat" };
      },
      {},
      1000,
    );
    expect(stoppedBy(window.verdict())).toEqual(["pause", "category:coding"]);
  });
});
