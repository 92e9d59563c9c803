import { compare } from "../gate/compare.ts";
import { stepSampling } from "../policy/ladder.ts";
import type { Policy } from "../policy/policy.ts";
import type { Counted } from "../rollout/settle.ts";

/** A point is kept each time the smaller arm has grown by this much, so a window of any size has few. */
const GROWTH = 1.1;
const FIRST_POINT = 10;

/** How the drop developed, for showing. No verdict depends on it. */
export interface Timeline {
  nextAt: number;
  points: [at: number, drop: number, se: number][];
}

export function emptyTimeline(): Timeline {
  return { nextAt: FIRST_POINT, points: [] };
}

export function notePoint(
  { totals, timeline, step }: Counted & { timeline: Timeline },
  policy: Policy,
  now: number,
): void {
  const smaller = Math.min(totals.arms.baseline.judged, totals.arms.canary.judged);
  const test = smaller >= timeline.nextAt && compare(totals, stepSampling(policy, step), policy).test;
  if (!test) return;
  timeline.points.push([now, Number(test.drop.toPrecision(4)), Number(test.se.toPrecision(3))]);
  timeline.nextAt = Math.ceil(smaller * GROWTH);
}
