import { createHash } from "node:crypto";
import type { JudgeHealth } from "../core/measure/judging/warnings.ts";
import { storedPanelFault } from "../store/server-state.ts";
import type { Store } from "../store/store.ts";
import { type StoredValue, storedValue } from "../store/stored-values.ts";
import type { JudgeConfig } from "./config.ts";

/** What the leader last knew of each judge. */
export const judgeHealth: StoredValue<JudgeHealth[]> = storedValue("panel-faults");

const lastConfig = storedValue<string>("panel-config");

/** Stores why the panel cannot work in full, or that it can, and signals the gate to read that agent again. */
export async function reportPanelFault(store: Store, agent: string, fault: string | null): Promise<void> {
  if (fault === null && (await store.read(storedPanelFault.get)) === null) return;
  await store.transaction([], async ({ db, signal }) => {
    await storedPanelFault.set(db, fault);
    signal({ topic: "evidence", agent });
  });
}

/** A fault belongs to the config that had it. With another config, or none, no transcript may come to clear it. */
export async function forgetStaleFaults(store: Store, config: JudgeConfig | undefined): Promise<void> {
  const digest = config ? createHash("sha256").update(JSON.stringify(config)).digest("hex") : "";
  if (((await store.read(lastConfig.get)) ?? "") === digest) return;
  await store.transaction([], async ({ db }) => {
    await storedPanelFault.set(db, null);
    await judgeHealth.set(db, []);
    await lastConfig.set(db, digest);
  });
}
