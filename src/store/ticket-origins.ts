import { sql } from "kysely";
import { among } from "./database/statements.ts";
import { type Page, type PageRequest, readCursor, toPage } from "./page.ts";
import type { Db } from "./schema.ts";

/** What a ticket is about. A rollback's has a finding too, once triage has seen it. */
export interface TicketOrigin {
  id: string;
  agent: string;
  rolloutId: string | null;
  findingId: string | null;
}

export interface TicketFilter {
  agent?: string;
  among?: string[];
  state?: string;
}

interface OriginRow extends TicketOrigin {
  state: string;
  rank: number;
}

/** By `rank`, rollbacks that still need someone come first, the newest on top. A finding's is its urgency. */
const ORIGINS = sql<OriginRow>`(
  select tickets.id, coalesce(rollouts.agent, findings.agent) as agent,
    tickets.rollout_id as "rolloutId", findings.id as "findingId", coalesce(findings.state, 'open') as state,
    case when rollouts.seq is not null and coalesce(findings.urgency, 0) >= 0
      then 100 + rollouts.seq else findings.urgency end as rank
  from tickets
  left join rollouts on rollouts.id = tickets.rollout_id
  left join findings on findings.ticket_id = tickets.id
  where rollouts.id is not null or findings.id is not null)`.as("origins");

/** By its name in the tracker, its own id, or the id of its rollout or finding. */
export async function findTicketOrigin(db: Db, name: string): Promise<TicketOrigin | null> {
  const isNamed = sql<boolean>`id in (
    select id from tickets where id = ${name} or identifier = ${name.toUpperCase()} or rollout_id = ${name}
    union all select ticket_id from findings where id = ${name})`;
  return (await db.selectFrom(ORIGINS).selectAll().where(isNamed).executeTakeFirst()) ?? null;
}

/** The most urgent first. */
export async function listTicketOrigins(
  db: Db,
  filter: TicketFilter,
  page: PageRequest,
): Promise<Page<TicketOrigin>> {
  let query = db.selectFrom(ORIGINS).selectAll();
  if (filter.agent) query = query.where("agent", "=", filter.agent);
  if (filter.among) query = query.where(among(db, "agent", filter.among));
  if (filter.state) query = query.where("state", "=", filter.state);
  if (page.cursor) {
    const [rank, id] = readCursor(page.cursor, /^(-?\d{1,15}) ([\w-]+)$/);
    query = query.where(sql<boolean>`(rank, id) < (${Number(rank)}, ${id})`);
  }
  const rows = await query
    .orderBy("rank", "desc")
    .orderBy("id", "desc")
    .limit(page.limit + 1)
    .execute();
  return toPage(
    rows,
    page,
    ({ rank, id }) => `${rank} ${id}`,
    (row) => row,
  );
}
