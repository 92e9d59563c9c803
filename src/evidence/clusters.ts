import type { Cluster } from "../errors/cluster.ts";
import type { Db } from "../store/schema.ts";
import type { KnownCluster } from "../ticket/compose.ts";

/** Keeps a statement under both databases' limits on parameters. */
const ROWS_PER_INSERT = 2000;

/** Remembers when each cluster was first and last seen, and its masked message. */
export async function noteClusters(db: Db, agent: string, clusters: Cluster[], now: number): Promise<void> {
  const rows = [
    ...new Map(
      clusters.map((cluster) => [cluster.id, { agent, ...cluster, first_seen_at: now, last_seen_at: now }]),
    ).values(),
  ];
  for (let start = 0; start < rows.length; start += ROWS_PER_INSERT) {
    await db
      .insertInto("clusters")
      .values(rows.slice(start, start + ROWS_PER_INSERT))
      .onConflict((conflict) => conflict.columns(["agent", "id"]).doUpdateSet({ last_seen_at: now }))
      .execute();
  }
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
    .where("id", "in", ids)
    .execute();
}
