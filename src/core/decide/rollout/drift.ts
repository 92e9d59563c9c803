import { sum } from "simple-statistics";
import { DAY } from "../../time/duration.ts";
import { formatScore } from "../gate/format.ts";
import type { Rollout } from "./rollout.ts";

// A drop under the limit passes, and becomes the next rollout's baseline. Many of those add up.

const DAYS_COUNTED = 90;
/** In multiples of the gate's `maxDrop`. */
const TOLERATED_LOSS = 2;
/** The sum is tested at every promotion, so it has to be this many standard errors. */
const CLEAR_Z = 3;
/** A drop that passed was more often measured too small than too large, so this many standard errors are added. */
const LUCK_IN_SE = 1;

/** What one promotion lost, as a share of its scale's range, since a later policy may have another scale. */
export interface Promotion {
  rolloutId: string;
  at: number;
  drop: number;
  variance: number;
}

type Measured = Pick<Rollout, "id" | "policy" | "drop" | "drift">;

/** The promotions that count once this rollout is promoted too. An approval starts the count again. */
export function withPromotion(earlier: Promotion[], rollout: Measured, now: number): Promotion[] {
  if (rollout.drift === "accepted") return [];
  const recent = earlier.filter(({ at }) => now - at < DAYS_COUNTED * DAY);
  const { weight, weightedSum } = rollout.drop;
  if (weight === 0) return recent;
  const range = rangeOf(rollout);
  return [
    ...recent,
    { rolloutId: rollout.id, at: now, drop: weightedSum / weight / range, variance: 1 / weight / range ** 2 },
  ];
}

/** Says how much the agent would have lost with this rollout, if a person has to accept that. */
export function findDrift(earlier: Promotion[], rollout: Measured, now: number): string | null {
  const { gate, guardrails } = rollout.policy;
  const promotions = withPromotion(earlier, rollout, now);
  if (!guardrails || promotions.length < 2 || rollout.drop.weightedSum <= 0) return null;
  const range = rangeOf(rollout);
  const measured = range * sum(promotions.map(({ drop }) => drop));
  const se = range * Math.sqrt(sum(promotions.map(({ variance }) => variance)));
  const limit = TOLERATED_LOSS * gate.maxDrop;
  const lost = measured + LUCK_IN_SE * se;
  if (lost < limit || measured < CLEAR_Z * se) return null;

  const score = (value: number): string => formatScore(value, gate.maxDrop);
  return (
    `Small drops have added up: with its ${score(rollout.drop.weightedSum / rollout.drop.weight)}, ` +
    `${promotions.length} promotions in ${DAYS_COUNTED} days would have lost about ${score(lost)} (limit ${score(limit)}).`
  );
}

function rangeOf({ policy: { scale } }: Measured): number {
  return scale.max - scale.min;
}
