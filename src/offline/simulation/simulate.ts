import { median, quantile } from "simple-statistics";
import type { Policy } from "../../core/decide/policy/policy.ts";
import { DAY, SECOND } from "../../core/time/duration.ts";
import * as changes from "./changes.ts";
import { NO_FLAW } from "./flaws.ts";
import type { LadderResult } from "./ladder.ts";
import { manyUsers } from "./populations.ts";
import { type Random, seeded } from "./random.ts";
import { prepareWorld } from "./run-world.ts";
import type { Distribution } from "./scores.ts";
import type { CanaryChange, Details } from "./world.ts";

export interface Plan {
  policy: Policy;
  scores: Distribution;
  repliesPerDay: number;
  subjects: number;
  iccs: number[];
  drops: number[];
  /** The canary is no worse until the ladder reaches this percentage. */
  worseFrom: number;
  /** Ladders for each row. */
  runs: number;
  seed: number;
  /** Called before each ladder. */
  onLadder(): void;
}

/** What a policy does to one kind of canary. Rates are shares of the ladders. */
export interface LadderSummary {
  aborted: number;
  /** By a guardrail. Nobody approves in a simulation, so this ends the ladder. */
  paused: number;
  /** Those of the aborted and the paused that a guardrail stopped. */
  stoppedByGuardrail: number;
  /** At any time, whatever came of it. */
  held: number;
  inconclusive: number;
  reachedStep100: number;
  promoted: number;
  /** Set for a policy with a shadow step. */
  shadow?: {
    /** Aborted or paused there, so that no user met the canary. */
    stopped: number;
    /** How long it took to stop 99 in 100 of those. Null if none was. */
    slowStopSeconds: number | null;
    medianPairs: number;
  };
  /** Medians over all ladders, up to their end. */
  median: {
    canaryInteractions: number;
    canarySubjects: number;
    judged: number;
    replies: number;
    seconds: number;
  };
}

export type SimulatedCase = { icc: number; drop: number } & LadderSummary;
export type GuardrailCase = { icc: number; regression: string } & LadderSummary;

export const EVERY_DETAIL: Details = { judges: 3, hasLabels: true, metrics: ["latencyMs", "tokens"] };

/** Ways in which a canary can be worse, which the average alone does not show. */
export const REGRESSIONS: CanaryChange[] = [
  changes.NO_CHANGE,
  changes.both(
    "three times the latency and tokens",
    changes.multiplies("latencyMs", 3),
    changes.multiplies("tokens", 3),
  ),
  { ...changes.categoryFalls(0, 0.36), name: "a tenth of the traffic falls by 36% of the scale" },
  { ...changes.categoryFalls(1, 1 / 3), name: "a twentieth falls by a third of the scale" },
  { ...changes.moreUnsafe(0.05), name: "unsafe replies go from 0.5% to 5%" },
  { ...changes.judgesDisagree([-0.15, -0.15, 0.3]), name: "one judge collapses while the others rise" },
];

/** A healthy canary, and drops on either side of the policy's limit. */
export function dropsAround({ gate }: Policy): number[] {
  return [0, 2 / 3, 1, 4 / 3, 2].map((factor) => Number((factor * gate.maxDrop).toPrecision(3)));
}

/** The rule alone, on canaries whose average is lower. */
export function simulate(plan: Plan): SimulatedCase[] {
  const { scale } = plan.policy;
  const bareRule = { ...plan, policy: { ...plan.policy, guardrails: false as const } };
  return plan.iccs.flatMap((icc) =>
    plan.drops.map((drop) => {
      const change = changes.lowerScores(drop / (scale.max - scale.min));
      return { icc, drop, ...runLadders(bareRule, icc, change, {}) };
    }),
  );
}

/** The rule with the guardrails, on replies that have every detail. */
export function simulateGuardrails(plan: Plan, regressions: CanaryChange[]): GuardrailCase[] {
  return plan.iccs.flatMap((icc) =>
    regressions.map((change) => ({
      icc,
      regression: change.name,
      ...runLadders(plan, icc, change, EVERY_DETAIL),
    })),
  );
}

export function dropsAsChanges(drops: number[], { scale }: Policy): CanaryChange[] {
  return drops.map((drop) => ({
    ...changes.lowerScores(drop / (scale.max - scale.min)),
    name: drop === 0 ? "none" : `the average drops by ${drop}`,
  }));
}

function runLadders(plan: Plan, icc: number, change: CanaryChange, details: Details): LadderSummary {
  const population = manyUsers(plan.subjects);
  const world = { population, change: changes.fromStep(plan.worseFrom, change), flaw: NO_FLAW, details };
  return summarize(
    repeat(plan, prepareWorld(world, { ...plan, icc }, { thinsWhenStuck: false })),
    plan.repliesPerDay,
  );
}

export function repeat<Result>({ runs, seed, onLadder }: Plan, run: (random: Random) => Result): Result[] {
  const random = seeded(seed);
  return Array.from({ length: runs }, () => {
    onLadder();
    return run(random);
  });
}

export function summarize(ladders: LadderResult[], repliesPerDay: number): LadderSummary {
  const share = (test: (ladder: LadderResult) => boolean): number =>
    ladders.filter(test).length / ladders.length;
  const middle = (key: "canaryInteractions" | "canarySubjects" | "judged" | "replies" | "pairs"): number =>
    Math.round(median(ladders.map((ladder) => ladder[key])));
  const secondsFor = (replies: number): number => Math.round(((replies / repliesPerDay) * DAY) / SECOND);
  const stoppedUnseen = ladders.filter(
    ({ outcome, canarySubjects }) => (outcome === "aborted" || outcome === "paused") && canarySubjects === 0,
  );
  const repliesUntilStop = stoppedUnseen.map(({ replies }) => replies);
  const shadow = {
    stopped: stoppedUnseen.length / ladders.length,
    slowStopSeconds: stoppedUnseen.length > 0 ? secondsFor(quantile(repliesUntilStop, 0.99)) : null,
    medianPairs: middle("pairs"),
  };
  return {
    ...(shadow.medianPairs > 0 && { shadow }),
    aborted: share(({ outcome }) => outcome === "aborted"),
    paused: share(({ outcome }) => outcome === "paused"),
    stoppedByGuardrail: share(({ isStoppedByGuardrail }) => isStoppedByGuardrail),
    held: share(({ holds }) => holds.size > 0),
    inconclusive: share(({ outcome }) => outcome === "inconclusive"),
    reachedStep100: share(({ reachedFull }) => reachedFull),
    promoted: share(({ outcome }) => outcome === "promoted"),
    median: {
      canaryInteractions: middle("canaryInteractions"),
      canarySubjects: middle("canarySubjects"),
      judged: middle("judged"),
      replies: middle("replies"),
      seconds: secondsFor(middle("replies")),
    },
  };
}
