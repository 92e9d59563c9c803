import { type SelectQueryBuilder, sql } from "kysely";
import { forgetInObservation } from "../core/operate/erasure/erase.ts";
import type {
  Finding,
  FindingObservation,
  FindingState,
  Tracked,
  Tracking,
} from "../core/report/findings/finding.ts";
import { isSettled } from "../core/report/findings/finding.ts";
import { inBatches } from "../core/time/slices.ts";
import { among, upsert } from "./database/statements.ts";
import { noteExamples } from "./owners.ts";
import { type Page, type PageRequest, readCursor, toPage } from "./page.ts";
import type { Db, Tables, WritableDb } from "./schema.ts";

type Row = Pick<
  Tables["findings"],
  "id" | "agent" | "finding_key" | "rollout_id" | "urgency" | "observation" | "tracking"
> &
  Pick<Tables["tickets"], "identifier" | "url">;

/** Below every urgency. */
const SETTLED = -1;

export interface FindingFilter {
  agent?: string;
  among?: string[];
  state?: FindingState;
  /** Findings that are stored as closed, and are listed as in review because their tickets still are. */
  unclosed: string[];
}

function selectFindings(db: Db): SelectQueryBuilder<Tables, "findings", Row> {
  return db
    .selectFrom("findings")
    .select(["id", "agent", "finding_key", "rollout_id", "urgency", "observation", "tracking"])
    .select(({ selectFrom }) => {
      const ticket = selectFrom("tickets").whereRef("tickets.id", "=", "findings.ticket_id");
      return [ticket.select("identifier").as("identifier"), ticket.select("url").as("url")];
    });
}

function toFinding({
  id,
  agent,
  finding_key,
  rollout_id,
  observation,
  tracking,
  identifier,
  url,
}: Row): Finding {
  return {
    id,
    agent,
    findingKey: finding_key,
    rolloutId: rollout_id,
    observation: JSON.parse(observation) as FindingObservation,
    tracking: tracking === null ? null : (JSON.parse(tracking) as Tracking),
    ticket: identifier && url ? { identifier, url } : null,
  };
}

export async function findFinding(db: Db, id: string): Promise<Finding | null> {
  const row = await selectFindings(db).where("id", "=", id).executeTakeFirst();
  return row ? toFinding(row) : null;
}

const PAGE_SIZE = 500;

export async function findingsOf(db: Db, agent: string): Promise<Finding[]> {
  const ids = await db.selectFrom("findings").select("id").where("agent", "=", agent).orderBy("id").execute();
  const findings: Finding[] = [];
  for (const page of inBatches(ids, PAGE_SIZE)) {
    const isInPage = among(
      db,
      "id",
      page.map(({ id }) => id),
    );
    for (const row of await selectFindings(db).where(isInPage).execute()) findings.push(toFinding(row));
  }
  return findings;
}

/** The most urgent first, and the settled ones last. */
export async function listFindings(db: Db, filter: FindingFilter, page: PageRequest): Promise<Page<Finding>> {
  const isUnclosed = among(db, "id", filter.unclosed);
  const hasUnclosed = filter.unclosed.length > 0;
  // The plain columns are indexed.
  const rank = hasUnclosed
    ? sql<number>`case when ${isUnclosed} then 0 else urgency end`
    : sql<number>`urgency`;
  const state = hasUnclosed ? sql`case when ${isUnclosed} then 'in-review' else state end` : sql`state`;

  let query = selectFindings(db).select(rank.as("rank"));
  if (filter.agent) query = query.where("agent", "=", filter.agent);
  if (filter.among) query = query.where(among(db, "agent", filter.among));
  if (filter.state) query = query.where(state, "=", filter.state);
  if (page.cursor) {
    const [urgency, id] = readCursor(page.cursor, /^(-?\d{1,3}) (\w+)$/);
    query = query.where(sql<boolean>`(${rank}, id) < (${Number(urgency)}, ${id})`);
  }
  const rows = await query
    .orderBy(rank, "desc")
    .orderBy("id", "desc")
    .limit(page.limit + 1)
    .execute();
  return toPage(rows, page, (row) => `${row.rank} ${row.id}`, toFinding);
}

/** Stores what was seen. It leaves the ticket's state alone, so a run that loses a race does no harm. */
export async function saveObservations(db: WritableDb, findings: Finding[]): Promise<void> {
  const rows = (await withOwnersNoted(db, findings)).map(
    ({ id, agent, findingKey, rolloutId, observation }) => ({
      id,
      agent,
      finding_key: findingKey,
      rollout_id: rolloutId,
      state: "tracked",
      urgency: observation.urgency,
      seen_at: observation.lastSeenAt,
      observation: JSON.stringify(observation),
      tracking: null,
      ticket_id: null,
    }),
  );
  const set = `seen_at = excluded.seen_at, observation = excluded.observation,
    urgency = case when findings.urgency = ${SETTLED} then ${SETTLED} else excluded.urgency end`;
  await upsert(db, "findings", rows, { key: ["id"], set });
}

async function withOwnersNoted(db: WritableDb, findings: Finding[]): Promise<Finding[]> {
  const noted: Finding[] = [];
  for (const agent of new Set(findings.map(({ agent }) => agent))) {
    const own = findings.filter((finding) => finding.agent === agent);
    const examples = own.map(({ observation: { examples, error, lastSeenAt } }) => ({
      ids: examples,
      errors: error?.template ? [error] : [],
      at: lastSeenAt,
    }));
    const forgotten = await noteExamples(db, agent, examples);
    for (const finding of own)
      noted.push({ ...finding, observation: forgetInObservation(finding.observation, forgotten) });
  }
  return noted;
}

export async function saveTracking(db: WritableDb, finding: Tracked): Promise<void> {
  const { id, tracking } = finding;
  await saveObservations(db, [finding]);
  await db
    .updateTable("findings")
    .set({
      urgency: isSettled(finding) ? SETTLED : finding.observation.urgency,
      state: tracking.state,
      tracking: JSON.stringify(tracking),
      ticket_id: tracking.ticketId,
    })
    .where("id", "=", id)
    .execute();
}

/** Only triage learns that a rollback's ticket was closed. Until it has, the ticket counts as open. */
export async function hasOpenTicket(db: Db, rolloutId: string): Promise<boolean> {
  const row = await db
    .selectFrom("tickets")
    .leftJoin("findings", "findings.rollout_id", "tickets.rollout_id")
    .select("findings.tracking")
    .where("tickets.rollout_id", "=", rolloutId)
    .executeTakeFirst();
  const tracking = row?.tracking ? (JSON.parse(row.tracking) as Tracking) : null;
  // A ticket that was moved to another team may still be worked on.
  if (tracking?.state === "left-alone") return Boolean(tracking.isMoved);
  return row !== undefined && tracking?.state !== "closed";
}
