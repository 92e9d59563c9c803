import type { Selectable } from "kysely";
import type { TicketData } from "../core/report/ticket/rollback-schema.ts";
import type { Ticket, TicketLink, TicketText } from "../core/report/ticket/ticket.ts";
import type { Db, Tables, WritableDb } from "./schema.ts";

type Row = Selectable<Tables["tickets"]>;

function toTicket<Data>({ id, rollout_id, content, identifier, url }: Row): Ticket<Data> {
  return {
    id,
    rolloutId: rollout_id,
    text: content === null ? null : (JSON.parse(content) as TicketText<Data>),
    link: identifier && url ? { identifier, url } : null,
  };
}

export async function addTicket(
  db: WritableDb,
  { id, rolloutId, text }: Omit<Ticket, "link">,
): Promise<void> {
  await db
    .insertInto("tickets")
    .values({ id, rollout_id: rolloutId, content: text && JSON.stringify(text) })
    .execute();
}

export async function findTicket(db: Db, id: string): Promise<Ticket | null> {
  const row = await db.selectFrom("tickets").selectAll().where("id", "=", id).executeTakeFirst();
  return row ? toTicket(row) : null;
}

export async function findTicketOfRollout(db: Db, rolloutId: string): Promise<Ticket<TicketData> | null> {
  const row = await db
    .selectFrom("tickets")
    .selectAll()
    .where("rollout_id", "=", rolloutId)
    .executeTakeFirst();
  return row ? toTicket(row) : null;
}

/** The first wording stands. */
export async function saveTicketText(db: WritableDb, id: string, text: TicketText): Promise<void> {
  await db
    .updateTable("tickets")
    .set({ content: JSON.stringify(text) })
    .where("id", "=", id)
    .where("content", "is", null)
    .execute();
}

export async function saveTicketLink(
  db: WritableDb,
  id: string,
  { identifier, url }: TicketLink,
): Promise<void> {
  await db.updateTable("tickets").set({ identifier, url }).where("id", "=", id).execute();
}
