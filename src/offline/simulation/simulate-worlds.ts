import { randomWorld } from "./combinations.ts";
import type { LadderResult } from "./ladder.ts";
import { NAMED_WORLDS } from "./named-worlds.ts";
import { pick } from "./random.ts";
import { prepareWorld } from "./run-world.ts";
import { type LadderSummary, type Plan, repeat, summarize } from "./simulate.ts";

export type WorldCase = { icc: number; world: string; right: string; wasRight: number } & LadderSummary;

export function simulateWorlds(plan: Plan): WorldCase[] {
  return plan.iccs.flatMap((icc) =>
    NAMED_WORLDS.map(({ canary, right, prepare }) => {
      const trials = repeat(plan, prepare({ ...plan, icc }));
      const wasRight = trials.filter(({ isRight }) => isRight).length / trials.length;
      const ladders = trials.map(({ last }) => last);
      return { icc, world: canary, right, wasRight, ...summarize(ladders, plan.repliesPerDay) };
    }),
  );
}

/** One ladder in one random world. */
export interface Combination {
  population: string;
  change: string;
  flaw: string;
  icc: number;
  outcome: LadderResult["outcome"];
  cause: string;
}

/** What must be rare, whatever the population and the flaw. */
export type PropertyCase = { property: string; rate: number; wrong: Combination[] } & LadderSummary;

export const PROPERTIES = [
  { property: "With no harm, aborted as worse", isHarmed: false, wrongOutcome: "aborted" },
  { property: "With a harm of twice its limit, promoted", isHarmed: true, wrongOutcome: "promoted" },
];

export function simulateCombinations(plan: Plan): PropertyCase[] {
  return PROPERTIES.map(({ property, isHarmed, wrongOutcome }) => {
    const trials = repeat(plan, (random) => {
      const world = randomWorld(isHarmed, plan.policy, random);
      const icc = pick(plan.iccs, random);
      return { world, icc, ladder: prepareWorld(world, { ...plan, icc })(random) };
    });
    const wrong = trials
      .filter(({ ladder }) => ladder.outcome === wrongOutcome)
      .map(({ world: { population, change, flaw }, icc, ladder: { outcome, cause } }) => ({
        population: population.name,
        change: change.name,
        flaw: flaw.name,
        icc,
        outcome,
        cause,
      }));
    const ladders = trials.map(({ ladder }) => ladder);
    return { property, rate: wrong.length / trials.length, wrong, ...summarize(ladders, plan.repliesPerDay) };
  });
}
