import type { TicketContent } from "../ticket/ticket.ts";
import type { Db } from "./schema.ts";

export interface Ticket extends TicketContent {
  /** A UUID, chosen before the first attempt, which makes filing it twice impossible. */
  id: string;
  /** Linear's name and link for it, once it is filed. */
  identifier: string | null;
  url: string | null;
}

export async function addTicket(db: Db, id: string, content: TicketContent): Promise<void> {
  await db
    .insertInto("tickets")
    .values({ id, rollout_id: content.data.rolloutId, content: JSON.stringify(content) })
    .execute();
}

export async function findTicket(db: Db, rolloutId: string): Promise<Ticket | null> {
  const row = await db
    .selectFrom("tickets")
    .selectAll()
    .where("rollout_id", "=", rolloutId)
    .executeTakeFirst();
  if (!row) return null;
  return {
    id: row.id,
    identifier: row.identifier,
    url: row.url,
    ...(JSON.parse(row.content) as TicketContent),
  };
}

export async function markFiled(
  db: Db,
  rolloutId: string,
  filed: Pick<Ticket, "identifier" | "url">,
): Promise<void> {
  await db.updateTable("tickets").set(filed).where("rollout_id", "=", rolloutId).execute();
}
