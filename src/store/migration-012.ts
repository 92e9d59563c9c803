import { type Kysely, type Migration, sql } from "kysely";

/** An interaction can be a half of a shadow step's pair, and can be one that no user saw. */
export function shadowPairs(engine: "sqlite" | "postgres"): Migration {
  const statements = [
    `alter table interactions add column pair ${engine === "sqlite" ? "text" : 'text collate "C"'}`,
    "alter table interactions add column shadow integer",
    "create index interactions_pairs on interactions (rollout_id, pair) where pair is not null",
  ];
  return {
    async up(db: Kysely<unknown>): Promise<void> {
      for (const statement of statements) await sql.raw(statement).execute(db);
    },
  };
}
