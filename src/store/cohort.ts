import { type Expression, type SqlBool, sql } from "kysely";
import type { Interaction } from "../core/measure/evidence/interaction.ts";
import { IS_FAILURE, isInCluster, isInCohort, toInteraction } from "./interactions.ts";
import type { Page, PageRequest } from "./page.ts";
import { readCursor, toPage } from "./page.ts";
import type { Db, Tables } from "./schema.ts";

// A cohort is the interactions that a rollout's canary served.

export interface CohortRequest extends PageRequest {
  /** Only those in this error cluster. */
  cluster?: string;
}

type Row = Pick<Tables["interactions"], "id" | "rank" | "served_at" | "content">;

/** A cursor is a row's sort key, after the name of its part. The last part has no name. */
const CURSOR = /^(surged |failed |)(-?\d[\d.]{0,30}(?:e-\d{1,3})?) (-?\d{1,15}) (\P{Cc}+)$/u;

interface Part {
  name: string;
  conditions: Expression<SqlBool>[];
}

function partsOf(surged: string | undefined): Part[] {
  const isSurged = surged ? [isInCluster(surged)] : [];
  const isNotSurged = isSurged.map((condition) => sql<boolean>`not ${condition}`);
  return [
    ...(surged ? [{ name: "surged ", conditions: isSurged }] : []),
    { name: "failed ", conditions: [...isNotSurged, IS_FAILURE] },
    { name: "", conditions: [...isNotSurged, sql<boolean>`not ${IS_FAILURE}`] },
  ];
}

/** Lowest score first, and the unjudged last. */
export async function listCohortByScore(
  db: Db,
  rolloutId: string,
  { limit, cluster }: Omit<CohortRequest, "cursor">,
): Promise<Interaction[]> {
  const rows = await readByScore(db, rolloutId, cluster ? [isInCluster(cluster)] : [], limit);
  return rows.map(toInteraction);
}

/** Worst first: the errors that surged, if any did, then the failures, and then the rest. Each part is by score. */
export async function listCohort(
  db: Db,
  { rolloutId, surged }: { rolloutId: string; surged: string | undefined },
  page: CohortRequest,
): Promise<Page<Interaction>> {
  const parts = partsOf(surged);
  const [cursorPart, rank, servedAt, id] = page.cursor ? readCursor(page.cursor, CURSOR) : [];
  const firstPart = Math.max(
    0,
    parts.findIndex(({ name }) => name === cursorPart),
  );
  const rows: (Row & { part: string })[] = [];
  for (const { name, conditions } of parts.slice(firstPart)) {
    if (rows.length > page.limit) break;
    if (page.cluster) conditions.push(isInCluster(page.cluster));
    if (name === cursorPart)
      conditions.push(sql`(rank, served_at, id) > (${Number(rank)}, ${Number(servedAt)}, ${id})`);
    const found = await readByScore(db, rolloutId, conditions, page.limit + 1 - rows.length);
    rows.push(...found.map((row) => ({ ...row, part: name })));
  }
  return toPage(rows, page, (row) => `${row.part}${row.rank} ${row.served_at} ${row.id}`, toInteraction);
}

function readByScore(
  db: Db,
  rolloutId: string,
  conditions: Expression<SqlBool>[],
  limit: number,
): Promise<Row[]> {
  let query = db
    .selectFrom("interactions")
    .select(["id", "rank", "served_at", "content"])
    .where("rollout_id", "=", rolloutId)
    // A literal, because a partial index is not used for a parameter.
    .where("arm", "=", sql.lit("canary" as const))
    .where(isInCohort(rolloutId));
  for (const condition of conditions) query = query.where(condition);
  return query.orderBy("rank").orderBy("served_at").orderBy("id").limit(limit).execute();
}
