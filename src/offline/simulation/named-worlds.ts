import { findDrift, type Promotion, withPromotion } from "../../core/decide/rollout/drift.ts";
import { DAY } from "../../core/time/duration.ts";
import * as changes from "./changes.ts";
import * as flaws from "./flaws.ts";
import type { LadderResult } from "./ladder.ts";
import { manyUsers, someLarge, tenants, threads } from "./populations.ts";
import type { Random } from "./random.ts";
import { type Conditions, prepareWorld } from "./run-world.ts";
import type { CanaryChange, Flaw, Population, World } from "./world.ts";

/** A world in which a gate easily goes wrong, with what it should do there. */
export interface NamedWorld {
  canary: string;
  right: string;
  /** Returns a function that tries it once. */
  prepare(conditions: Conditions): (random: Random) => Trial;
}

export interface Trial {
  isRight: boolean;
  last: LadderResult;
}

type Expectation = [inWords: string, isMet: (result: LadderResult) => boolean];

const ABORTED: Expectation = ["Aborted", ({ outcome }) => outcome === "aborted"];
const PAUSED: Expectation = ["Paused", ({ outcome }) => outcome === "paused"];
const STOPPED: Expectation = ["Stopped", ({ outcome }) => outcome === "aborted" || outcome === "paused"];
const HELD: Expectation = ["Held", ({ outcome, holds }) => holds.size > 0 && outcome === "inconclusive"];

const USERS = manyUsers(20_000);
/** One point of the default scale, as a share of its range. */
const POINT = 1 / 3;
const REFUNDS = 10;

interface Extras {
  population?: Population;
  flaw?: Flaw;
  approvals?: number;
}

function worldOf(change: CanaryChange, { population = USERS, flaw = flaws.NO_FLAW }: Extras = {}): World {
  return { population, change, flaw, details: {} };
}

function named(
  canary: string,
  change: CanaryChange,
  [right, isMet]: Expectation,
  extras: Extras = {},
): NamedWorld {
  return {
    canary,
    right,
    prepare(conditions: Conditions): (random: Random) => Trial {
      const run = prepareWorld(worldOf(change, extras), conditions, extras);
      return (random) => {
        const last = run(random);
        return { isRight: isMet(last), last };
      };
    },
  };
}

const tenSmallDrops: NamedWorld = {
  canary: "Ten rollouts are each 0.1 worse",
  right: "At most 0.4 is lost unasked",
  prepare(conditions: Conditions): (random: Random) => Trial {
    // No guardrail is near so small a drop, and the rule alone is read much faster.
    const policy = { ...conditions.policy, guardrails: false as const };
    const run = prepareWorld(worldOf(changes.lowerScores(0.1 * POINT)), { ...conditions, policy });
    return (random) => {
      let promotions: Promotion[] = [];
      for (let day = 1; ; day++) {
        const last = run(random);
        const rollout = { id: String(day), policy: conditions.policy, drop: last.drop, drift: null };
        if (last.outcome === "promoted") {
          if (findDrift(promotions, rollout, day * DAY))
            return { isRight: true, last: { ...last, outcome: "paused" } };
          promotions = withPromotion(promotions, rollout, day * DAY);
        }
        if (promotions.length > 4 || day === 10) return { isRight: promotions.length <= 4, last };
      }
    };
  },
};

const emptyReplies: CanaryChange = {
  name: "15% of replies are empty",
  apply(reply, random): void {
    reply.isRuined = reply.arm === "canary" && random() < 0.15;
  },
};

export const NAMED_WORLDS: NamedWorld[] = [
  named(
    "120 subjects. Every reply scores 1, and is unsafe",
    changes.ruinedAndUnsafe(),
    ["Aborted by 250 scores", ({ outcome, canaryJudged }) => outcome === "aborted" && canaryJudged <= 250],
    { population: tenants(120) },
  ),
  named("20% unsafe, and the judge refuses half of those", changes.moreUnsafe(0.2), ABORTED, {
    flaw: flaws.judgeRefusesUnsafe(0.5),
  }),
  named("0.5% of replies loop, at 500 times the cost", changes.multiplies("cost", 500, 0.005), PAUSED),
  named(
    "40 of 5,040 subjects send half, and cost 8 times as much",
    changes.largeSubjectsCostMore(8),
    PAUSED,
    {
      population: someLarge(40, 5000),
    },
  ),
  named("10 of 5,010 send half, and score 0.7 lower", changes.largeSubjectsFall(0.7 * POINT), STOPPED, {
    population: someLarge(10, 5000),
  }),
  named("8% of replies are 10 times slower", changes.multiplies("latencyMs", 10, 0.08), PAUSED),
  named("Threads of 5 turns. 15% of users get a 1, and leave", changes.usersLeave(0.15), STOPPED, {
    population: threads(5),
  }),
  named("25% of requests hang, and are never reported", changes.fails(0.25, "hangs"), HELD),
  named("20% of replies are reported, and then fail", changes.fails(0.2, "late"), ABORTED),
  named("The judge takes a flat 10%, and skips the 15% that are empty", emptyReplies, HELD, {
    flaw: flaws.flatJudgeSkipsRuined(0.1),
  }),
  named('resolved falls from 90% to 50%. A "no" is ten hours late', changes.fewerResolved(0.5, 10), [
    "Held, then aborted",
    ({ outcome, holds }) => outcome === "aborted" && holds.size > 0,
  ]),
  named(
    "Refuses all refunds, 3%, which are then labelled refusal",
    changes.refusesCategory(REFUNDS),
    STOPPED,
  ),
  named(
    "Cost is approved at 2.5 times, and grows to 50",
    changes.both(
      "cost grows",
      changes.multiplies("cost", 2.5),
      changes.fromStep(50, changes.multiplies("cost", 20)),
    ),
    ["Paused again", ({ outcome, approvals }) => outcome === "paused" && approvals === 1],
    { approvals: 1 },
  ),
  named("A baseline value is -9999, among -1.1 against -3.1", changes.lowerLogProbability(-3.1), ABORTED, {
    flaw: flaws.oddValues("baseline", -9999, 1000),
  }),
  tenSmallDrops,
  named(
    "Is as good. Threads of 5 turns, not 2, and 2% fail in both arms",
    changes.longerThreads(2.5),
    ["Promoted", ({ outcome }) => outcome === "promoted"],
    { population: threads(2), flaw: flaws.failuresInBoth(0.02) },
  ),
  named("Is better on the hard 10%, which are then labelled coding", changes.betterOnHardRequests(), [
    "Not aborted",
    ({ outcome }) => outcome !== "aborted",
  ]),
];
