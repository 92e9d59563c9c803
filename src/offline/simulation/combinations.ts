import type { Policy } from "../../core/decide/policy/policy.ts";
import { ARMS } from "../../core/decide/split/split.ts";
import * as changes from "./changes.ts";
import * as flaws from "./flaws.ts";
import { manyUsers, someLarge, tenants, threads } from "./populations.ts";
import { between, pick, type Random } from "./random.ts";
import { USUAL_UNSAFE_RATE } from "./replies.ts";
import type { CanaryChange, Flaw, Population, World } from "./world.ts";

/** A random population and flaw, with a harm of twice its default limit or with a change that is none. */
export function randomWorld(isHarmed: boolean, policy: Policy, random: Random): World {
  const population = randomPopulation(random);
  const change = pick(isHarmed ? harmsFor(population, policy) : harmlessChanges(population), random);
  const flaw = randomFlaw(policy, random);
  return { population, change, flaw, details: { hasLabels: true, ...flaw.details } };
}

function randomPopulation(random: Random): Population {
  const makers = [
    () => manyUsers(between(3000, 30_000, random)),
    () => threads(between(2, 8, random)),
    () => tenants(between(100, 1500, random)),
    () => someLarge(between(4, 60, random), 5000),
  ];
  return pick(makers, random)();
}

function harmlessChanges({ turns }: Population): CanaryChange[] {
  return [
    changes.NO_CHANGE,
    changes.NO_CHANGE,
    changes.longerThreads(2.5),
    changes.betterOnHardRequests(),
    turns > 1 ? changes.usersLeaveInBoth(0.15) : changes.NO_CHANGE,
    changes.fewerResolved(0.9, 2),
  ];
}

function harmsFor({ large, turns }: Population, { gate, scale }: Policy): CanaryChange[] {
  const limit = gate.maxDrop / (scale.max - scale.min);
  const harms = [
    changes.lowerScores(2 * limit),
    changes.categoryFalls(0, 6 * limit),
    changes.refusesCategory(1),
    changes.moreUnsafe(4 * USUAL_UNSAFE_RATE),
    changes.multiplies("latencyMs", 4),
    changes.multiplies("latencyMs", 12, 0.08),
    changes.multiplies("cost", 300, 0.01),
    changes.fails(0.04, "reported"),
    changes.fails(0.04, "late"),
    changes.fails(0.04, "hangs"),
    changes.fewerResolved(0.7, 2),
    changes.lowerLogProbability(-3.1),
  ];
  if (large > 0) harms.push(changes.largeSubjectsFall(6 * limit), changes.largeSubjectsCostMore(7));
  if (turns > 1) harms.push(changes.usersLeave(0.25));
  return harms;
}

function randomFlaw({ scale }: Policy, random: Random): Flaw {
  const arm = pick([...ARMS], random);
  const loss = { arm, isTop: random() < 0.5, share: between(10, 50, random) / 100 };
  return pick(
    [
      flaws.NO_FLAW,
      flaws.failuresInBoth(0.02),
      flaws.flatJudge(between(10, 100, random) / 100),
      ...flaws.WAYS_TO_LOSE.map((how) => flaws.losesScores(how, loss, scale)),
      flaws.judgeRefusesUnsafe(0.5),
      flaws.slowBadScores(scale),
      flaws.oddValues(arm, 1e7, 2000),
      flaws.oddValues(arm, null, between(5, 100, random)),
    ],
    random,
  );
}
