/** @typedef {{ article: string | null, latencyMs: number }} Match */
/** @typedef {{ add(match: Match): Promise<unknown>, list(limit: number): Promise<Match[]> }} MatchLog */

/**
 * The articles that questions were matched to, oldest first. Without a database, they are kept in memory.
 * @type {(url: string | undefined) => Promise<MatchLog>}
 */
export async function openMatchLog(url) {
  if (!url) {
    const matches = [];
    return { add: async (match) => matches.push(match), list: async (limit) => matches.slice(0, limit) };
  }
  const { default: pg } = await import("pg");
  const pool = new pg.Pool({ connectionString: url });
  return {
    add: ({ article, latencyMs }) =>
      pool.query("insert into matches (article, latency_ms) values ($1, $2)", [article, latencyMs]),
    async list(limit) {
      const { rows } = await pool.query("select * from matches order by id limit $1", [limit]);
      return rows.map((row) => ({ article: row.article, latencyMs: row.latency_ms }));
    },
  };
}
