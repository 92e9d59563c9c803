import type { Cluster } from "../core/measure/errors/cluster.ts";
import type { KnownCluster } from "../core/report/ticket/rollback-data.ts";
import { among, upsert } from "./database/statements.ts";
import { inOrderServed, type ServedCursor, type ServedRange } from "./interactions.ts";
import type { Db, WritableDb } from "./schema.ts";

/** Remembers when each cluster was first and last seen, and its masked message. */
export function saveClusters(
  db: WritableDb,
  clusters: (Cluster & { agent: string; interactionId: string })[],
  now: number,
): Promise<void> {
  const rows = new Map(
    clusters.map(({ agent, id, type, template, interactionId }) => [
      agent + id,
      { agent, id, type, template, interaction_id: interactionId, first_seen_at: now, last_seen_at: now },
    ]),
  );
  return upsert(db, "clusters", [...rows.values()], {
    key: ["agent", "id"],
    // The newest message, since an older one could keep a user's words for as long as the error recurs.
    set: "last_seen_at = excluded.last_seen_at, template = excluded.template, interaction_id = excluded.interaction_id",
  });
}

export async function knownClusters(
  db: Db,
  agent: string,
  clusters: { id: string }[],
): Promise<(Cluster & KnownCluster)[]> {
  if (clusters.length === 0) return [];
  const ids = clusters.map(({ id }) => id);
  return db
    .selectFrom("clusters")
    .select(["id", "type", "template", "first_seen_at as firstSeenAt"])
    .where("agent", "=", agent)
    .where(among(db, "id", ids))
    .execute();
}

export interface PageOfIds {
  ids: string[];
  next: ServedCursor | null;
}

/** Of a page of the agent's interactions, the ids of those that had an error in one of the clusters. */
export async function idsInClusters(
  db: Db,
  agent: string,
  range: ServedRange,
  clusters: string[],
): Promise<PageOfIds> {
  const rows = await inOrderServed(db, agent, range)
    .where("shadow", "is", null)
    .select(["id", "served_at as servedAt", "clusters"])
    .execute();
  const wanted = new Set(clusters);
  const found = rows.filter((row) => row.clusters?.split(" ").some((id) => wanted.has(id)));
  return { ids: found.map(({ id }) => id), next: rows[range.limit - 1] ?? null };
}
