import { AUDIT_DAYS, type AuditEntry } from "../core/operate/audit/entry.ts";
import { DAY } from "../core/time/duration.ts";
import { among } from "./database/statements.ts";
import { findOwners, noteOwners } from "./owners.ts";
import type { Page, PageRequest } from "./page.ts";
import { newestFirst, toPage } from "./page.ts";
import type { Db, WritableDb } from "./schema.ts";

export interface AuditFilter {
  agent?: string;
  actor?: string;
  action?: string;
  /** From this time on, and before that one. */
  from?: number;
  to?: number;
  /** The agents that the caller may see, when that is not all of them. */
  among?: string[];
}

/** One that names an interaction needs its agent's lock. */
export async function addAuditEntry(db: WritableDb, entry: AuditEntry): Promise<void> {
  const { at, actor, action } = entry;
  const agent = entry.agent ?? "";
  let { interactionId } = entry;
  let owner = "";
  if (interactionId !== undefined) {
    const held = { id: interactionId, lifetime: { until: at + AUDIT_DAYS * DAY } };
    const erased = await noteOwners(db, agent, [held]);
    if (erased.has(interactionId)) interactionId = undefined;
    else owner = (await findOwners(db, agent, [interactionId])).get(interactionId) ?? "";
  }
  await db
    .insertInto("audit")
    .values({ at, actor, action, agent, owner, content: JSON.stringify({ ...entry, interactionId }) })
    .execute();
}

/** Newest first. */
export function listAudit(
  db: Db,
  filter: AuditFilter,
  page: PageRequest,
): Promise<Page<AuditEntry & { id: number }>> {
  let query = db.selectFrom("audit").select(["seq", "content"]);
  for (const column of ["agent", "actor", "action"] as const) {
    const value = filter[column];
    if (value !== undefined) query = query.where(column, "=", value);
  }
  if (filter.from !== undefined) query = query.where("at", ">=", filter.from);
  if (filter.to !== undefined) query = query.where("at", "<", filter.to);
  if (filter.among) query = query.where(among(db, "agent", filter.among));
  return newestFirst(query, page, ({ seq, content }) => ({
    id: seq,
    ...(JSON.parse(content) as AuditEntry),
  }));
}

/** A search reads at most this many batches for one page. */
const SEARCH = { batches: 100, batchSize: 500 };

/** Like {@link listAudit}, for the entries that pass a test. A page can be short, or empty, and still have a `next`. */
export async function searchAudit(
  db: Db,
  filter: AuditFilter,
  page: PageRequest,
  isWanted: (entry: AuditEntry) => boolean,
): Promise<Page<AuditEntry & { id: number }>> {
  const found: (AuditEntry & { id: number })[] = [];
  let { cursor } = page;
  for (let batch = 0; batch < SEARCH.batches; batch++) {
    const { items, next } = await listAudit(db, filter, { limit: SEARCH.batchSize, cursor });
    found.push(...items.filter(isWanted));
    if (found.length > page.limit || !next)
      return toPage(
        found,
        page,
        ({ id }) => id,
        (entry) => entry,
      );
    cursor = next;
  }
  return { items: found, next: cursor ?? null };
}

/** The agents that have entries, including those that were removed. */
export async function auditedAgents(db: Db): Promise<string[]> {
  const rows = await db.selectFrom("audit").select("agent").distinct().where("agent", "!=", "").execute();
  return rows.map(({ agent }) => agent);
}
