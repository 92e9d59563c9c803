import { sql } from "kysely";
import type { Interaction } from "../core/measure/evidence/interaction.ts";
import { subjectDigest, templateDigest } from "../core/operate/erasure/digests.ts";
import type { Forgotten } from "../core/operate/erasure/erase.ts";
import { among, rowsByKey, upsert } from "./database/statements.ts";
import { erasedIds } from "./erased.ts";
import { loadInteractions } from "./interactions.ts";
import type { Db, Tables, WritableDb } from "./schema.ts";

// Transcripts, cases, tickets and the like outlast the interactions that they come from. So whatever stores an
// interaction's id or its masked error elsewhere notes here whose it is, in the same transaction. That must hold the
// agent's lock or triage's, which an erasure takes too.

/** A fixed end, or the time from which it is kept for as long as examples are. */
export type Lifetime = { until: number } | { exampleAt: number };

/** Something that is held of one interaction: its id or, with `template`, also a masked error that it had. */
interface Held {
  id: string;
  template?: string;
  lifetime: Lifetime;
}

const KEY = ["agent", "id", "template"] as const;

const later = (column: string): string =>
  `${column} = case when excluded.${column} > owners.${column} then excluded.${column} else owners.${column} end`;

/** For a writer that has the interactions' subjects at hand. */
export function saveOwners(db: WritableDb, agent: string, held: (Held & { owner: string })[]): Promise<void> {
  const rows = new Map<string, Tables["owners"]>();
  for (const { id, template, owner, lifetime } of held) {
    const digest = template === undefined ? "" : templateDigest(template);
    const earlier = rows.get(`${digest} ${id}`);
    rows.set(`${digest} ${id}`, {
      agent,
      id,
      template: digest,
      owner,
      held_until: Math.max("until" in lifetime ? lifetime.until : 0, earlier?.held_until ?? 0),
      example_at: Math.max("exampleAt" in lifetime ? lifetime.exampleAt : 0, earlier?.example_at ?? 0),
    });
  }
  const set = `${later("held_until")}, ${later("example_at")}`;
  return upsert(db, "owners", [...rows.values()], { key: [...KEY], set });
}

/** By id, the digest of its subject, for the ids that are known. It is empty for one that has no subject. */
export async function findOwners(db: Db, agent: string, ids: string[]): Promise<Map<string, string>> {
  const keys = [...new Set(ids)].map((id) => ({ agent, id }));
  const noted = await rowsByKey(db, "owners", keys, "owner");
  const stored = await loadInteractions(db, keys);
  return new Map([
    ...noted.map(({ id, owner }): [string, string] => [id, owner]),
    ...stored.map(({ interaction }): [string, string] => [
      interaction.id,
      subjectDigest(interaction.subject),
    ]),
  ]);
}

/** Notes whose these are, and returns the ids that were erased, which the caller must not store. */
export async function noteOwners(db: WritableDb, agent: string, held: Held[]): Promise<Set<string>> {
  const ids = held.map(({ id }) => id);
  const erased = await erasedIds(db, agent, ids);
  const owners = await findOwners(db, agent, ids);
  const kept = held.filter(({ id }) => !erased.has(id));
  await saveOwners(
    db,
    agent,
    kept.map((one) => ({ ...one, owner: owners.get(one.id) ?? "" })),
  );
  return erased;
}

export interface Examples {
  ids: string[];
  errors: { cluster: string; template: string }[];
  at: number;
}

/**
 * Notes whose the examples of findings or of a ticket are, and says what must be left out of them. A masked error
 * whose owner can no longer be told gives way to its cluster's newest.
 */
export async function noteExamples(db: WritableDb, agent: string, all: Examples[]): Promise<Forgotten> {
  const errors = all.flatMap(({ errors, at }) => errors.map((error) => ({ ...error, at })));
  const owned = await ownedTemplates(
    db,
    agent,
    errors.map(({ template }) => template),
  );
  const newest = await newestErrors(
    db,
    agent,
    errors.map(({ cluster }) => cluster),
  );
  const held: Held[] = all.flatMap(({ ids, at }) => ids.map((id) => ({ id, lifetime: { exampleAt: at } })));
  for (const { cluster, template, at } of errors) {
    const source = owned.get(templateDigest(template));
    const error = source === undefined ? newest.get(cluster) : { id: source, template };
    if (error?.template) held.push({ ...error, lifetime: { exampleAt: at } });
  }
  const erased = await noteOwners(db, agent, held);
  const kept = new Set(held.filter(({ id }) => !erased.has(id)).map(({ template }) => template));
  return {
    hasId: (id) => erased.has(id),
    templateFor: (template, cluster) =>
      [template, newest.get(cluster)?.template].find((one) => one && kept.has(one)) ?? "",
  };
}

/** By digest, the id of an interaction that each masked error is noted under. */
async function ownedTemplates(db: Db, agent: string, templates: string[]): Promise<Map<string, string>> {
  if (templates.length === 0) return new Map();
  const rows = await db
    .selectFrom("owners")
    .select(["template", "id"])
    .where("agent", "=", agent)
    .where(sql<boolean>`template <> ''`)
    .where(among(db, "template", templates.map(templateDigest)))
    .execute();
  return new Map(rows.map(({ template, id }) => [template, id]));
}

async function newestErrors(
  db: Db,
  agent: string,
  clusters: string[],
): Promise<Map<string, { id: string; template: string }>> {
  if (clusters.length === 0) return new Map();
  const rows = await db
    .selectFrom("clusters")
    .select(["id", "interaction_id", "template"])
    .where("agent", "=", agent)
    .where(among(db, "id", clusters))
    .execute();
  return new Map(rows.map(({ id, interaction_id, template }) => [id, { id: interaction_id, template }]));
}

/** For interactions whose subject came with a later record than their first. */
export async function noteLateSubjects(
  db: WritableDb,
  late: { agent: string; interaction: Interaction }[],
): Promise<void> {
  const subjects = new Map(late.map(({ agent, interaction }) => [`${agent} ${interaction.id}`, interaction]));
  const keys = late.map(({ agent, interaction }) => ({ agent, id: interaction.id }));
  for (const { agent, id } of await rowsByKey(db, "owners", keys, "owner")) {
    await db
      .updateTable("owners")
      .set({ owner: subjectDigest(subjects.get(`${agent} ${id}`)?.subject ?? null) })
      .where("agent", "=", agent)
      .where("id", "=", id)
      .execute();
  }
}
