import { createHash } from "node:crypto";
import { describeBlindPanel } from "../core/measure/judging/blind-panel.ts";
import { type ControlRecord, NO_CONTROLS } from "../core/measure/judging/control-rounds.ts";
import type { Db } from "../store/schema.ts";
import { storedBlindPanel } from "../store/server-state.ts";
import type { Store } from "../store/store.ts";
import { type StoredValue, storedValue } from "../store/stored-values.ts";
import type { JudgeConfig } from "./config.ts";
import { judgeHealth } from "./health.ts";
import { loadRubrics } from "./rubrics.ts";

/** A lock's name. No agent can have it. */
const CONTROLS_LOCK = "(controls)";

export interface JudgeRecord {
  name: string;
  weight: number;
  /** A digest of what decides how the judge grades. A new key or budget must not clear a flag. */
  setup: string;
  controls: ControlRecord;
}

/** Counts only. A control's text, and the reasoning on it, are never stored. */
export const storedControls: StoredValue<JudgeRecord[]> = storedValue("panel-controls");

/** The records that a config's judges begin with. */
export function blankRecords(config: JudgeConfig): JudgeRecord[] {
  const rubrics = loadRubrics(config.rubrics);
  return config.panel.map(({ name, weight, provider, baseUrl, model, role }) => {
    const setup = createHash("sha256")
      .update(JSON.stringify([provider, baseUrl, model, role, rubrics]))
      .digest("hex");
    return { name, weight, setup, controls: NO_CONTROLS };
  });
}

/** Fills in what is stored of each judge, unless it was set up otherwise then. */
export async function readRecords(db: Db, blanks: JudgeRecord[]): Promise<JudgeRecord[]> {
  const stored = (await storedControls.get(db)) ?? [];
  return blanks.map((blank) => {
    const same = stored.find(({ name, setup }) => name === blank.name && setup === blank.setup);
    return same ? { ...blank, controls: same.controls } : blank;
  });
}

async function holdFor(db: Db, records: JudgeRecord[]): Promise<string | null> {
  if (!records.some(({ controls }) => controls.isFlagged)) return null;
  const healths = (await judgeHealth.get(db)) ?? [];
  const isFailing = (name: string): boolean => healths.some((one) => one.name === name && one.isFailing);
  return describeBlindPanel(records.map((record) => ({ ...record, isFailing: isFailing(record.name) })));
}

/** Whether the stored hold no longer follows from the records, as when a sound judge has stopped answering. */
export async function isHoldStale(db: Db, records: JudgeRecord[]): Promise<boolean> {
  return (await holdFor(db, records)) !== (await storedBlindPanel.get(db));
}

/** Changes the records and the hold that follows from them, in one commit. */
export function updateRecords(
  store: Store,
  blanks: JudgeRecord[],
  update: (record: JudgeRecord) => ControlRecord = ({ controls }) => controls,
): Promise<void> {
  return store.transaction([CONTROLS_LOCK], async ({ db }) => {
    const records = (await readRecords(db, blanks)).map((record) => ({
      ...record,
      controls: update(record),
    }));
    await storedControls.set(db, records);
    await storedBlindPanel.set(db, await holdFor(db, records));
  });
}

/** Drops the records of judges that the config has changed or removed, and any hold that rested on them. */
export async function forgetStaleControls(store: Store, config: JudgeConfig | undefined): Promise<void> {
  if (await store.read(storedControls.get)) await updateRecords(store, config ? blankRecords(config) : []);
}
