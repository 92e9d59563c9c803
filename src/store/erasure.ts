import { randomUUID } from "node:crypto";
import type { Expression, SqlBool } from "kysely";
import { sql } from "kysely";
import type { Interaction } from "../core/measure/evidence/interaction.ts";
import { subjectDigest, templateDigest } from "../core/operate/erasure/digests.ts";
import { erasedInteraction } from "../core/operate/erasure/erase.ts";
import { namesSubject } from "../core/operate/erasure/names.ts";
import { agentNames } from "./agents.ts";
import { among, isPostgres } from "./database/statements.ts";
import { noteErasedIds } from "./erased.ts";
import type { ServedCursor } from "./interactions.ts";
import { inOrderServed, loadInteractions, nextReportingAgent, toInteraction } from "./interactions.ts";
import { loadHalves } from "./pairs.ts";
import type { Db, WritableDb } from "./schema.ts";
import { type StoredValue, storedValue } from "./stored-values.ts";

/** Subjects have no index, which would cost every record a write. A search reads this many rows at a time. */
const ROWS_IN_SCAN = 2000;

/** The owner of what was erased, until the tickets and the like that name it have been worded again. */
export const ERASED = "erased";

/** Changes whenever something is erased, of which the database's files may still hold pieces. */
export const lastErasure: StoredValue<string> = storedValue("last-erasure");

export function notePurgeDue(db: WritableDb): Promise<void> {
  return lastErasure.set(db, randomUUID());
}

export interface Erased {
  interactions: number;
  errors: number;
  transcripts: number;
}

function contains(db: Db, column: string, text: string): Expression<SqlBool> {
  return isPostgres(db)
    ? sql`strpos(${sql.ref(column)}, ${text}) > 0`
    : sql`instr(${sql.ref(column)}, ${text}) > 0`;
}

/** One page of an agent's interactions, cut down to those that may be the subject's and to anyone's that had an error. */
export async function scanForSubject(
  db: Db,
  { agent, subject }: { agent: string; subject: string },
  after: ServedCursor,
): Promise<{ interactions: Interaction[]; next: ServedCursor | null }> {
  const hasSubject = contains(db, "content", `"subject":${JSON.stringify(subject)}`);
  const isWanted = sql`clusters is not null or ${hasSubject} or ${contains(db, "id", subject)}`;
  const rows = await inOrderServed(db, agent, { after, to: Number.MAX_SAFE_INTEGER, limit: ROWS_IN_SCAN })
    .select(["id", "served_at as servedAt"])
    .select(sql<string | null>`case when ${isWanted} then content end`.as("content"))
    .execute();
  const interactions = rows.flatMap(({ content }) => (content === null ? [] : toInteraction({ content })));
  return { interactions, next: rows[ROWS_IN_SCAN - 1] ?? null };
}

/** The subject's ids that something besides their interactions holds. One with no subject is its own if it names it. */
export async function heldIdsOf(db: Db, agent: string, subject: string): Promise<string[]> {
  const rows = await db
    .selectFrom("owners")
    .select(["id", "owner"])
    .where("agent", "=", agent)
    .where(({ or, and, eb }) =>
      or([
        eb("owner", "=", subjectDigest(subject)),
        and([eb("owner", "=", ""), contains(db, "id", subject)]),
      ]),
    )
    .execute();
  return rows.filter(({ id, owner }) => owner !== "" || namesSubject(id, subject)).map(({ id }) => id);
}

/**
 * Erases interactions, stored or not, with their transcripts and cases, and marks what else is held of them.
 * Call it under the agent's lock.
 */
export async function eraseIds(
  db: WritableDb,
  { agent, alias, now }: { agent: string; alias: string; now: number },
  named: string[],
): Promise<Erased> {
  const ids = await withOtherHalves(db, agent, named);
  await noteErasedIds(db, agent, ids, now);
  const counts = { interactions: 0, errors: 0, transcripts: 0 };
  const keys = ids.map((id) => ({ agent, id }));
  for (const { interaction } of await loadInteractions(db, keys)) {
    const erased = erasedInteraction(agent, interaction, alias);
    await db
      .updateTable("interactions")
      .set({ id: erased.id, content: JSON.stringify(erased) })
      .where("agent", "=", agent)
      .where("id", "=", interaction.id)
      .execute();
    counts.interactions++;
    counts.errors += interaction.errors.length;
  }
  const isErased = sql<boolean>`agent = ${agent} and ${among(db, "id", ids)}`;
  for (const table of ["transcripts", "cases"] as const) {
    const { numDeletedRows } = await db.deleteFrom(table).where(isErased).executeTakeFirstOrThrow();
    counts.transcripts += Number(numDeletedRows);
  }
  const jobKeys = ids.map((id) => `${agent} ${id}`);
  await db
    .deleteFrom("jobs")
    .where("kind", "=", "judge")
    .where(among(db, "key", jobKeys))
    .execute();
  await forgetNewestErrors(db, agent, ids);
  await db.updateTable("owners").set({ owner: ERASED }).where(isErased).execute();
  if (counts.interactions + counts.transcripts > 0) await notePurgeDue(db);
  return counts;
}

/** The other half of a pair holds the same request, even if it names no subject. One that names another is theirs. */
async function withOtherHalves(db: Db, agent: string, ids: string[]): Promise<string[]> {
  const all = new Set(ids);
  const keys = ids.map((id) => ({ agent, id }));
  for (const { interaction } of await loadInteractions(db, keys)) {
    const { pair, place, subject } = interaction;
    if (!pair || !place) continue;
    for (const half of await loadHalves(db, place.rolloutId, [pair.key]))
      if (!half.isErased && (half.subject === null || half.subject === subject)) all.add(half.id);
  }
  return [...all];
}

/** A cluster's masked message goes with the interaction that it came from. */
export async function forgetNewestErrors(db: WritableDb, agent: string, ids: string[]): Promise<void> {
  await db
    .updateTable("clusters")
    .set({ template: "", interaction_id: "" })
    .where("agent", "=", agent)
    .where(among(db, "interaction_id", ids))
    .execute();
}

/** Notes a masked error under another interaction that had it, so that it stays. Call it under the agent's lock. */
export async function handOverTemplate(
  db: WritableDb,
  agent: string,
  template: string,
  id: string,
): Promise<void> {
  const [heir] = await loadInteractions(db, [{ agent, id }]);
  if (!heir) return;
  await db
    .updateTable("clusters")
    .set({ interaction_id: id })
    .where("agent", "=", agent)
    .where("template", "=", template)
    .execute();
  const isNoted = sql<boolean>`agent = ${agent} and template <> '' and template = ${templateDigest(template)}`;
  const noted = await db.deleteFrom("owners").where(isNoted).returningAll().execute();
  const [longest] = noted.toSorted((left, right) => right.example_at - left.example_at);
  const owner = subjectDigest(heir.interaction.subject);
  if (longest)
    await db
      .insertInto("owners")
      .values({ ...longest, id, owner })
      .execute();
}

/** What {@link eraseIds} has marked. `template` is a digest, or empty. */
export function listMarked(db: Db): Promise<{ agent: string; id: string; template: string }[]> {
  return db.selectFrom("owners").select(["agent", "id", "template"]).where("owner", "=", ERASED).execute();
}

export async function removeMarked(db: WritableDb, agent: string, ids: string[]): Promise<void> {
  await db
    .deleteFrom("owners")
    .where("agent", "=", agent)
    .where(among(db, "id", ids))
    .execute();
}

/** What each of the agent's windows knows of a subject, as a text that changes whenever that does. */
export async function readSubjectRows(db: Db, agent: string, subject: string): Promise<string> {
  const rows = await db
    .selectFrom("subjects")
    .selectAll()
    .where(isSubjectRow(agent, subject))
    .orderBy("rollout_id")
    .orderBy("step")
    .execute();
  return JSON.stringify(rows);
}

export async function removeSubjectRows(db: WritableDb, agent: string, subject: string): Promise<void> {
  await db.deleteFrom("subjects").where(isSubjectRow(agent, subject)).execute();
}

function isSubjectRow(agent: string, subject: string): Expression<SqlBool> {
  return sql`(rollout_id, step, subject) in (
    select rollout_id, step, cast(${subject} as text) from windows
    where rollout_id in (select id from rollouts where agent = ${agent}))`;
}

/** By name. Much outlasts an agent's interactions. */
export async function agentsWithUserData(db: Db): Promise<string[]> {
  const withFindings = await db.selectFrom("findings").select("agent").distinct().execute();
  const withOwners = await db.selectFrom("owners").select("agent").distinct().execute();
  const agents = new Set([
    ...(await agentNames(db)),
    ...[...withFindings, ...withOwners].map(({ agent }) => agent),
  ]);
  let reporting = await nextReportingAgent(db, "");
  for (; reporting !== null; reporting = await nextReportingAgent(db, reporting)) agents.add(reporting);
  return [...agents].sort();
}
