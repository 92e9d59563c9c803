import type { WindowState } from "../core/decide/rollout/window-state.ts";
import type { Point } from "../core/measure/evidence/timeline.ts";
import { upsert } from "./database/statements.ts";
import type { Db, WritableDb } from "./schema.ts";

export function savePoints(db: WritableDb, points: Point[]): Promise<void> {
  const rows = points.map(({ rolloutId, drop, ...rest }) => ({
    rollout_id: rolloutId,
    score_drop: drop,
    ...rest,
  }));
  return upsert(db, "points", rows, { key: ["rollout_id", "step", "judged"] });
}

export function loadPoints(
  db: Db,
  { rolloutId, step }: WindowState,
): Promise<{ at: number; drop: number; se: number }[]> {
  return db
    .selectFrom("points")
    .select(["at", "score_drop as drop", "se"])
    .where("rollout_id", "=", rolloutId)
    .where("step", "=", step)
    .orderBy("judged")
    .execute();
}
