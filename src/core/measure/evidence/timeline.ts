import { compare } from "../../decide/gate/compare.ts";
import { windowOf } from "../../decide/rollout/rollout.ts";
import type { OpenWindow } from "./open-window.ts";

// The drop over time, for the dashboard's chart. No verdict depends on it. Points are rows of their own, because
// every commit reads and writes the window's state whole.

/** A point is kept each time the smaller arm has grown by this much, so a window of any size has few. */
const GROWTH = 1.1;

export interface Point {
  rolloutId: string;
  step: number;
  /** The size of the smaller arm. */
  judged: number;
  at: number;
  drop: number;
  se: number;
}

/** The window's next point, if one is due. It notes in the window when the one after is. */
export function takeDuePoint({ windowState, rollout }: OpenWindow, now: number): Point | null {
  const { totals, step } = windowState;
  const judged = Math.min(totals.arms.baseline.judged, totals.arms.canary.judged);
  if (judged < windowState.nextPointAt) return null;
  const { test } = compare(totals, windowOf(rollout, step).sampling, rollout.policy);
  if (!test) return null;
  windowState.nextPointAt = Math.ceil(judged * GROWTH);
  return { rolloutId: rollout.id, step, judged, at: now, drop: test.drop, se: test.se };
}
