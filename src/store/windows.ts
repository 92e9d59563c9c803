import { levelOf } from "../core/decide/gate/subject-levels.ts";
import { emptySubject, type SubjectTotals, type Totals } from "../core/decide/gate/totals.ts";
import type { Rollout } from "../core/decide/rollout/rollout.ts";
import type { WindowState } from "../core/decide/rollout/window-state.ts";
import type { OpenWindow } from "../core/measure/evidence/open-window.ts";
import { rowsByKey, upsert } from "./database/statements.ts";
import { type JsonCodec, plainJson } from "./json-cache.ts";
import type { Db, WritableDb } from "./schema.ts";

/** By rollout, the state of its open window, or of its last. */
export async function loadWindowStates(
  db: Db,
  rollouts: Rollout[],
  json: JsonCodec<WindowState> = plainJson(),
): Promise<Map<string, WindowState>> {
  const keys = rollouts.flatMap(({ id, windows }) =>
    windows.slice(-1).map(({ step }) => ({ rollout_id: id, step })),
  );
  const rows = await rowsByKey(db, "windows", keys, "content");
  return new Map(rows.map(({ rollout_id, content }) => [rollout_id, json.parse(rollout_id, content)]));
}

export async function loadWindowState(db: Db, rollout: Rollout | null): Promise<WindowState | null> {
  return rollout && ((await loadWindowStates(db, [rollout])).get(rollout.id) ?? null);
}

export function saveWindowStates(
  db: WritableDb,
  windowStates: WindowState[],
  json: JsonCodec<WindowState> = plainJson(),
): Promise<void> {
  const rows = windowStates.map((windowState) => ({
    rollout_id: windowState.rolloutId,
    step: windowState.step,
    content: json.stringify(windowState.rolloutId, windowState),
  }));
  return upsert(db, "windows", rows, { key: ["rollout_id", "step"] });
}

/** Reads into each window what it knows of the subjects that are named for it. */
export async function loadSubjects(db: Db, wanted: [OpenWindow, Set<string>][]): Promise<void> {
  const windows = new Map(wanted.map(([open]) => [open.rollout.id, open]));
  const keys = wanted.flatMap(([{ windowState }, names]) =>
    [...names].map((subject) => ({ rollout_id: windowState.rolloutId, step: windowState.step, subject })),
  );
  for (const { rollout_id, subject, totals } of await rowsByKey(db, "subjects", keys, "totals"))
    windows.get(rollout_id)?.subjects.set(subject, { ...emptySubject(), ...JSON.parse(totals) });
  for (const [open, names] of wanted) await loadLevels(db, open, names);
}

/** A subject that is new to a window brings its level from the shadow step, if the policy adjusts for that. */
async function loadLevels(db: Db, { windowState, subjects }: OpenWindow, names: Set<string>): Promise<void> {
  const { shadowMean } = windowState.earlier;
  if (shadowMean === undefined) return;
  const keys = [...names]
    .filter((subject) => !subjects.has(subject))
    .map((subject) => ({ rollout_id: windowState.rolloutId, step: 1, subject }));
  for (const { subject, totals } of await rowsByKey(db, "subjects", keys, "totals"))
    subjects.set(subject, {
      ...emptySubject(),
      level: levelOf(JSON.parse(totals) as SubjectTotals, shadowMean),
    });
}

export function saveSubjects(db: WritableDb, windows: OpenWindow[]): Promise<void> {
  const rows = windows.flatMap(({ windowState: { rolloutId, step }, subjects }) =>
    [...subjects].map(([subject, totals]) => ({
      rollout_id: rolloutId,
      step,
      subject,
      totals: JSON.stringify(totals),
    })),
  );
  return upsert(db, "subjects", rows, { key: ["rollout_id", "step", "subject"] });
}

/** The totals of each of a rollout's steps that had users. */
export async function loadAllTotals(db: Db, rolloutId: string): Promise<Totals[]> {
  const rows = await db.selectFrom("windows").select("content").where("rollout_id", "=", rolloutId).execute();
  return rows.map(({ content }) => (JSON.parse(content) as WindowState).totals).filter(({ pairs }) => !pairs);
}
