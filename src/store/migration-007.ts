import { type Kysely, type Migration, sql } from "kysely";

/** Adds the cases that are kept from tickets, and the indexes that find a ticket by its name. */
export function keptCases(engine: "sqlite" | "postgres"): Migration {
  const text = engine === "sqlite" ? "text not null" : 'text collate "C" not null';
  const statements = [
    `create table cases (
      agent ${text}, id ${text}, subject ${text}, expires_at bigint not null, content ${text},
      constraint cases_key primary key (agent, id))`,
    "create index cases_expiry on cases (expires_at)",
    "create index tickets_identifier on tickets (identifier)",
    "create index findings_ticket on findings (ticket_id)",
  ];
  return {
    async up(db: Kysely<unknown>): Promise<void> {
      for (const statement of statements) await sql.raw(statement).execute(db);
    },
  };
}
