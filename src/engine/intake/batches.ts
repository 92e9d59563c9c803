import { defaultPolicy } from "../../core/decide/policy/policy.ts";
import { isLive, type Rollout } from "../../core/decide/rollout/rollout.ts";
import type { WindowState } from "../../core/decide/rollout/window-state.ts";
import {
  type IntakeBatch,
  type IntakeEntry,
  interactionIdOf,
} from "../../core/measure/evidence/apply-records.ts";
import type { OpenWindow } from "../../core/measure/evidence/open-window.ts";
import { takeDuePoint } from "../../core/measure/evidence/timeline.ts";
import { countAgentHours } from "../../store/agent-hours.ts";
import { latestRollouts } from "../../store/agents.ts";
import { saveClusters } from "../../store/clusters.ts";
import { erasedKeys, erasedSubjects, hasAnyErased } from "../../store/erased.ts";
import { loadInteractions, saveInteractions } from "../../store/interactions.ts";
import { type JsonCodec, recycledJson, sharedJson } from "../../store/json-cache.ts";
import { noteLateSubjects } from "../../store/owners.ts";
import { savePoints } from "../../store/points.ts";
import type { Db, WritableDb } from "../../store/schema.ts";
import { countTraffic } from "../../store/traffic.ts";
import { loadSubjects, loadWindowStates, saveSubjects, saveWindowStates } from "../../store/windows.ts";
import { loadPairs } from "./pairs.ts";
import { loadSenders, saveSenders } from "./senders.ts";

/** Parsing an agent's rollout and window again for each commit would be a large part of what a lone score costs. */
export interface IntakeCaches {
  rollouts: Pick<JsonCodec<Rollout>, "parse">;
  windows: JsonCodec<WindowState>;
}

export function createIntakeCaches(): IntakeCaches {
  return { rollouts: sharedJson(), windows: recycledJson() };
}

/** Loads what each agent's entries touch. However many agents share a commit, it takes the same few statements. */
export async function loadBatches(
  db: Db,
  entries: Map<string, IntakeEntry[]>,
  caches: IntakeCaches,
): Promise<Map<string, IntakeBatch>> {
  const rollouts = await latestRollouts(db, [...entries.keys()], caches.rollouts);
  const windowStates = await loadWindowStates(db, rollouts.filter(isLive), caches.windows);
  const byAgent = new Map(rollouts.map((rollout) => [rollout.agent, rollout]));
  const batches = new Map<string, IntakeBatch>();
  for (const agent of entries.keys()) {
    const rollout = byAgent.get(agent) ?? null;
    const windowState = rollout ? windowStates.get(rollout.id) : undefined;
    const open =
      rollout && windowState ? { rollout, windowState, subjects: new Map(), pairs: new Map() } : null;
    batches.set(agent, {
      agent,
      rollout,
      open,
      interactions: new Map(),
      changed: new Map(),
      erased: { ids: new Set(), subjects: new Map() },
      lateIds: new Set(),
      transcripts: [],
      senders: new Map(),
      changedSenders: new Map(),
    });
  }

  const keys = [...entries].flatMap(([agent, agentEntries]) =>
    agentEntries
      .filter((entry) => entry.kind !== "assignments")
      .map((entry) => ({ agent, id: interactionIdOf(entry) })),
  );
  for (const { agent, interaction } of await loadInteractions(db, keys))
    batches.get(agent)?.interactions.set(interaction.id, interaction);
  for (const batch of batches.values()) await loadPairs(db, batch, entries.get(batch.agent) ?? []);

  const subjects: string[] = [];
  const subjectsToLoad: [OpenWindow, Set<string>][] = [];
  for (const { agent, open, interactions } of batches.values()) {
    const names = new Set<string>();
    const records = (entries.get(agent) ?? []).map((entry) => entry.record);
    for (const record of [...records, ...interactions.values()])
      if ("subject" in record && record.subject) names.add(record.subject);
    if (open) subjectsToLoad.push([open, names]);
    for (const name of names) subjects.push(name);
  }
  if (await hasAnyErased(db)) {
    const newKeys = keys.filter(({ agent, id }) => !batches.get(agent)?.interactions.has(id));
    for (const { agent, id } of await erasedKeys(db, newKeys)) batches.get(agent)?.erased.ids.add(id);
    const erasedAt = await erasedSubjects(db, subjects);
    for (const { erased } of batches.values()) erased.subjects = erasedAt;
  }
  await loadSubjects(db, subjectsToLoad);
  await loadSenders(db, [...batches.values()], entries);
  return batches;
}

export async function saveBatches(
  db: WritableDb,
  batches: IntakeBatch[],
  now: number,
  caches: IntakeCaches,
): Promise<void> {
  const changed = batches.flatMap(({ agent, rollout, changed, interactions }) =>
    [...changed.values()].map((interaction) => ({
      agent,
      interaction,
      scale: (rollout?.policy ?? defaultPolicy).scale,
      before: interactions.get(interaction.id),
    })),
  );
  await saveInteractions(db, changed);
  await noteLateSubjects(
    db,
    changed.filter(({ before, interaction }) => before?.subject === null && interaction.subject !== null),
  );
  await countTraffic(db, changed);
  await countAgentHours(db, changed);
  const clusters = changed
    .filter(({ interaction }) => interaction.errors.length > 0)
    .flatMap(({ agent, interaction, before }) =>
      interaction.errors
        .slice(before?.errors.length)
        .map(({ cluster }) => ({ agent, interactionId: interaction.id, ...cluster })),
    );
  await saveClusters(db, clusters, now);

  const windows = batches.flatMap(({ open }) => open ?? []);
  await savePoints(
    db,
    windows.flatMap((open) => takeDuePoint(open, now) ?? []),
  );
  await saveSubjects(db, windows);
  await saveSenders(db, batches);
  await saveWindowStates(
    db,
    windows.map(({ windowState }) => windowState),
    caches.windows,
  );
}
