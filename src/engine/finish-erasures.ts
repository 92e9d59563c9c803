import { templateDigest } from "../core/operate/erasure/digests.ts";
import type { Forgotten } from "../core/operate/erasure/erase.ts";
import type { Clock } from "../core/time/clock.ts";
import { lastErasure, listMarked, notePurgeDue, removeMarked } from "../store/erasure.ts";
import { forgetInAgent } from "../store/forget.ts";
import type { Store } from "../store/store.ts";
import { storedValue } from "../store/stored-values.ts";
import { noteDeletion, TRIAGE_LOCK } from "../store/triage-runs.ts";
import type { TicketOptions } from "./tickets.ts";

/** The erasure after which the file was last rewritten. */
const lastPurge = storedValue<{ erasure: string; isLogEmpty: boolean }>("last-purge");

export interface EraseParts extends TicketOptions {
  store: Store;
  clock: Clock;
}

/** Does what is left of erasures that were cut short, that intake began, or that a reader of the files held up. */
export async function finishErasures(parts: EraseParts): Promise<void> {
  const marked = await parts.store.read(listMarked);
  for (const agent of new Set(marked.map(({ agent }) => agent)))
    await forgetErased(parts, agent, () => false);
  await purgeFiles(parts.store);
}

/** Words an agent's findings, tickets and the like again, without what is marked as erased or `isAlsoErased`. */
export async function forgetErased(
  { store, clock, publicUrl, shareErrorText }: EraseParts,
  agent: string,
  isAlsoErased: (id: string) => boolean,
): Promise<void> {
  // A run of triage that has read them starts over.
  await store.transaction([TRIAGE_LOCK], ({ db }) => noteDeletion(db));
  const marked = (await store.read(listMarked)).filter((row) => row.agent === agent);
  const ids = new Set(marked.map(({ id }) => id));
  const templates = new Set(marked.map(({ template }) => template));
  const forgotten: Forgotten = {
    hasId: (id) => ids.has(id) || isAlsoErased(id),
    templateFor: (template) => (templates.has(templateDigest(template)) ? "" : template),
  };
  await store.write(async (db) => {
    await forgetInAgent(db, agent, forgotten, { publicUrl: publicUrl(), shareErrorText, now: clock.now() });
    if (ids.size > 0) await notePurgeDue(db);
    await removeMarked(db, agent, [...ids]);
  });
  // And so does one that began meanwhile, and read a finding before it was worded again.
  await store.transaction([TRIAGE_LOCK], ({ db }) => noteDeletion(db));
}

/** Returns whether the database's files now hold nothing that was erased. */
export async function purgeFiles(store: Store): Promise<boolean> {
  const erasure = await store.read(lastErasure.get);
  const done = await store.read(lastPurge.get);
  if (erasure === null || (done?.erasure === erasure && done.isLogEmpty)) return true;
  if (done?.erasure !== erasure) await store.rewriteFile();
  const isLogEmpty = await store.emptyLog();
  await store.write((db) => lastPurge.set(db, { erasure, isLogEmpty }));
  return isLogEmpty;
}
