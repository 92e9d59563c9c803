import { newAlias } from "../core/operate/erasure/digests.ts";
import { namesSubject } from "../core/operate/erasure/names.ts";
import { Refusal } from "../core/refusal.ts";
import { inBatches } from "../core/time/slices.ts";
import { noteErasedSubject } from "../store/erased.ts";
import {
  agentsWithUserData,
  type Erased,
  eraseIds,
  handOverTemplate,
  heldIdsOf,
  notePurgeDue,
  readSubjectRows,
  removeSubjectRows,
  scanForSubject,
} from "../store/erasure.ts";
import { forgetSubjectInAudit } from "../store/forget.ts";
import type { ServedCursor } from "../store/interactions.ts";
import type { Store } from "../store/store.ts";
import { TRIAGE_LOCK } from "../store/triage-runs.ts";
import { type EraseParts, forgetErased, purgeFiles } from "./finish-erasures.ts";

const INTERACTIONS_IN_COMMIT = 100;
/** A pass is repeated when the subject's records arrived during it. */
const MAX_PASSES = 3;

export interface ErasureResult {
  agents: (Erased & { agent: string })[];
  /** False while another program's read keeps what was erased in the database's files. */
  isPurged: boolean;
}

/**
 * Erases a subject from every agent, and returns what each had. No total changes, so no verdict does.
 * It can be run again after any failure.
 */
export async function eraseSubject(parts: EraseParts, subject: string): Promise<ErasureResult> {
  const { store, clock } = parts;
  // First, so that nothing more is stored of the replies that it has had.
  await store.write((db) => noteErasedSubject(db, subject, clock.now()));
  const alias = newAlias();
  const agents: ErasureResult["agents"] = [];
  for (const agent of await store.read(agentsWithUserData)) {
    const erased = await eraseFromAgent(parts, { agent, subject, alias });
    if (erased.interactions + erased.transcripts > 0) agents.push({ agent, ...erased });
  }
  await store.write(async (db) => {
    await forgetSubjectInAudit(db, subject);
    // Even if nothing was found: the file can still have pieces of rows that have expired.
    await notePurgeDue(db);
  });
  return { agents, isPurged: await purgeFiles(store) };
}

interface Erasure {
  agent: string;
  subject: string;
  alias: string;
}

async function eraseFromAgent(parts: EraseParts, erasure: Erasure): Promise<Erased> {
  const { store, clock } = parts;
  const { agent, subject, alias } = erasure;
  const total = { interactions: 0, errors: 0, transcripts: 0 };
  for (let pass = 0; pass < MAX_PASSES; pass++) {
    // Under the lock, which waits for a commit that began before the subject was noted as erased.
    const rowsBefore = await store.transaction([agent], ({ db }) => readSubjectRows(db, agent, subject));
    const { ids, sharedTemplates } = await findOwnData(store, erasure);
    for (const [template, otherId] of sharedTemplates)
      await store.transaction([agent, TRIAGE_LOCK], ({ db }) =>
        handOverTemplate(db, agent, template, otherId),
      );
    for (const batch of inBatches([...ids], INTERACTIONS_IN_COMMIT)) {
      const erased = await store.transaction([agent, TRIAGE_LOCK], ({ db }) =>
        eraseIds(db, { agent, alias, now: clock.now() }, batch),
      );
      total.interactions += erased.interactions;
      total.errors += erased.errors;
      total.transcripts += erased.transcripts;
    }
    await forgetErased(parts, agent, (word) => ids.has(word) || word === subject);

    // An interaction that is not erased needs its subject's totals, to be counted again when its next score comes.
    const isComplete = await store.transaction([agent], async ({ db }) => {
      if ((await readSubjectRows(db, agent, subject)) !== rowsBefore) return false;
      await removeSubjectRows(db, agent, subject);
      return true;
    });
    if (isComplete) return total;
  }
  throw new Refusal(
    "conflict",
    `${agent} is still reporting records of this subject. Most were erased. Run it again once they have stopped.`,
  );
}

interface OwnData {
  ids: Set<string>;
  /** Its masked errors that somebody else had too, which are not its words. Each has one of their interactions. */
  sharedTemplates: [string, string][];
}

async function findOwnData(store: Store, erasure: Erasure): Promise<OwnData> {
  const ids = new Set<string>();
  const ownTemplates = new Set<string>();
  const othersTemplates = new Map<string, string>();
  let after: ServedCursor | null = { servedAt: Number.MIN_SAFE_INTEGER, id: "" };
  while (after) {
    const from: ServedCursor = after;
    const { interactions, next } = await store.read((db) => scanForSubject(db, erasure, from));
    for (const { id, subject, errors, isErased } of interactions) {
      if (isErased) continue;
      const isOwn = subject === null ? namesSubject(id, erasure.subject) : subject === erasure.subject;
      if (isOwn) ids.add(id);
      for (const { cluster } of errors) {
        if (isOwn) ownTemplates.add(cluster.template);
        else othersTemplates.set(cluster.template, id);
      }
    }
    after = next;
  }
  for (const id of await store.read((db) => heldIdsOf(db, erasure.agent, erasure.subject))) ids.add(id);
  return { ids, sharedTemplates: [...othersTemplates].filter(([template]) => ownTemplates.has(template)) };
}
