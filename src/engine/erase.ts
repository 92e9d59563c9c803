import { randomUUID } from "node:crypto";
import type { Forgotten } from "../core/erasure/erase.ts";
import { erasedInteraction, namesSubject } from "../core/erasure/erase.ts";
import { Refusal } from "../core/input/refusal.ts";
import { inBatches } from "../core/time/slices.ts";
import { removeCasesOf } from "../store/cases.ts";
import {
  agentsWithUserData,
  forgetTemplates,
  readSubjectRows,
  removeSubjectRows,
  saveErased,
  scanForSubject,
} from "../store/erasure.ts";
import { forgetInAgent } from "../store/forget.ts";
import type { ServedCursor } from "../store/interactions.ts";
import { loadInteractions } from "../store/interactions.ts";
import type { WritableDb } from "../store/schema.ts";
import type { Store } from "../store/store.ts";
import { noteDeletion, TRIAGE_LOCK } from "../store/triage-runs.ts";
import type { TicketOptions } from "./tickets.ts";

const INTERACTIONS_IN_COMMIT = 100;
/** A pass is repeated when the subject's records arrived during it. */
const MAX_PASSES = 3;

export interface EraseParts extends TicketOptions {
  store: Store;
}

export interface Erased {
  agent: string;
  interactions: number;
  errors: number;
  transcripts: number;
}

/**
 * Erases a subject from every agent, and returns what each had. No total changes, so no verdict does.
 * It can be run again after any failure: the interactions, by which the rest is found, go last.
 */
export async function eraseSubject(parts: EraseParts, subject: string): Promise<Erased[]> {
  const { store } = parts;
  const alias = `erased-${randomUUID()}`;
  const results: Erased[] = [];
  for (const agent of await store.read(agentsWithUserData)) {
    const erased = await eraseFromAgent(parts, { agent, subject, alias });
    if (erased.interactions + erased.transcripts > 0) results.push(erased);
  }
  await store.purgeDeleted();
  return results;
}

interface Erasure {
  agent: string;
  subject: string;
  alias: string;
}

async function eraseFromAgent(parts: EraseParts, erasure: Erasure): Promise<Erased> {
  const { store } = parts;
  const { agent, subject } = erasure;
  const erased = { agent, interactions: 0, errors: 0, transcripts: 0 };
  for (let pass = 0; pass < MAX_PASSES; pass++) {
    const rowsBefore = await store.read((db) => readSubjectRows(db, agent, subject));
    const { ids, templates } = await findOwnData(store, erasure);
    await forgetElsewhere(parts, erasure, { ids, templates });
    for (const batch of inBatches([...ids], INTERACTIONS_IN_COMMIT))
      await store.transaction([agent], ({ db }) => eraseInteractions(db, erasure, batch, erased));
    // A run of triage may have read the interactions before they went, and written examples meanwhile.
    if (ids.size > 0) await forgetElsewhere(parts, erasure, { ids, templates });

    // An interaction that is not erased needs its subject's totals, to be counted again when its next score comes.
    const isComplete = await store.transaction([agent], async ({ db }) => {
      if ((await readSubjectRows(db, agent, subject)) !== rowsBefore) return false;
      await removeSubjectRows(db, agent, subject);
      erased.transcripts += await removeCasesOf(db, erasure, [...ids]);
      return true;
    });
    if (isComplete) return erased;
  }
  throw new Refusal(
    "conflict",
    `${agent} is still reporting records of this subject. Most were erased. Run it again once they have stopped.`,
  );
}

interface OwnData {
  /** Of the subject's interactions. */
  ids: Set<string>;
  /** The masked errors that nobody else had, in which its words may have survived. */
  templates: Set<string>;
}

async function findOwnData(store: Store, erasure: Erasure): Promise<OwnData> {
  const ids = new Set<string>();
  const templates = new Set<string>();
  const othersTemplates = new Set<string>();
  let after: ServedCursor | null = { servedAt: Number.MIN_SAFE_INTEGER, id: "" };
  while (after) {
    const from: ServedCursor = after;
    const { interactions, next } = await store.read((db) => scanForSubject(db, erasure, from));
    for (const { id, subject, errors } of interactions) {
      const isOwn = subject === erasure.subject;
      if (isOwn) ids.add(id);
      for (const { cluster } of errors) (isOwn ? templates : othersTemplates).add(cluster.template);
    }
    after = next;
  }
  for (const template of othersTemplates) templates.delete(template);
  return { ids, templates };
}

async function forgetElsewhere(
  { store, publicUrl, shareErrorText }: EraseParts,
  { agent, subject }: Erasure,
  { ids, templates }: OwnData,
): Promise<void> {
  const forgotten: Forgotten = {
    // An example can outlast its interaction. Then only its id can tell whose it was.
    hasId: (id) => ids.has(id) || namesSubject(id, subject),
    hasTemplate: (template) => templates.has(template),
  };
  if (ids.size > 0) await store.transaction([TRIAGE_LOCK], ({ db }) => noteDeletion(db));
  await store.write(async (db) => {
    if (templates.size > 0) await forgetTemplates(db, agent, [...templates]);
    await forgetInAgent(db, agent, forgotten, { publicUrl: publicUrl(), shareErrorText });
  });
}

/** Adds what it erases to `counts`. */
async function eraseInteractions(
  db: WritableDb,
  { agent, subject, alias }: Erasure,
  ids: string[],
  counts: Erased,
): Promise<void> {
  for (const { interaction } of await loadInteractions(
    db,
    ids.map((id) => ({ agent, id })),
  )) {
    // Its id is kept so that its records are known if they are sent again, unless the id itself names the subject.
    const id = interaction.id.includes(subject) ? `erased-${randomUUID()}` : interaction.id;
    const hadTranscript = await saveErased(
      db,
      agent,
      interaction.id,
      erasedInteraction(interaction, alias, id),
    );
    counts.interactions++;
    counts.errors += interaction.errors.length;
    counts.transcripts += Number(hadTranscript);
  }
}
