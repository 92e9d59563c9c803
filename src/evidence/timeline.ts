import { compare } from "../gate/compare.ts";
import { stepSampling } from "../policy/ladder.ts";
import { upsert } from "../store/bulk.ts";
import type { Db, Tables } from "../store/schema.ts";
import type { Ledger, OpenWindow } from "./ledger.ts";

// How the drop developed, for showing. No verdict depends on it. Points are rows of their own, because
// every commit reads and writes the ledger whole.

/** A point is kept each time the smaller arm has grown by this much, so a window of any size has few. */
const GROWTH = 1.1;

type Point = Tables["points"];

/** Stores the points that are due, and notes in each ledger when its next one is. */
export function notePoints(db: Db, windows: OpenWindow[], now: number): Promise<void> {
  const points: Point[] = [];
  for (const { ledger, rollout } of windows) {
    const { totals, step } = ledger;
    const { policy } = rollout;
    const judged = Math.min(totals.arms.baseline.judged, totals.arms.canary.judged);
    const test = judged >= ledger.nextPointAt && compare(totals, stepSampling(policy, step), policy).test;
    if (!test) continue;
    points.push({ rollout_id: rollout.id, step, judged, at: now, score_drop: test.drop, se: test.se });
    ledger.nextPointAt = Math.ceil(judged * GROWTH);
  }
  return upsert(db, "points", points, { key: ["rollout_id", "step", "judged"] });
}

export function loadPoints(
  db: Db,
  { rolloutId, step }: Ledger,
): Promise<{ at: number; drop: number; se: number }[]> {
  return db
    .selectFrom("points")
    .select(["at", "score_drop as drop", "se"])
    .where("rollout_id", "=", rolloutId)
    .where("step", "=", step)
    .orderBy("judged")
    .execute();
}
