import { jsonBlock, plain } from "./markdown.ts";

/** What a ticket says. */
export interface TicketText<Data = object> {
  title: string;
  /** Markdown, which ends with `data` as a JSON block. */
  body: string;
  data: Data;
}

/** The tracker's name and link for a ticket that has been filed. */
export interface TicketLink {
  identifier: string;
  url: string;
}

/** The ticket of a rollback or of a finding. Both are stored, filed and followed in the same way. */
export interface Ticket<Data = object> {
  /** A UUID, chosen before the first attempt to file it, which makes filing it twice impossible. */
  id: string;
  /** Set for a rollback's. */
  rolloutId: string | null;
  /** A rollback's is worded after the rollback has committed, and is null until then. */
  text: TicketText<Data> | null;
  link: TicketLink | null;
}

export interface WordedTicket<Data = object> extends Ticket<Data> {
  text: TicketText<Data>;
}

/** A ticket's state in the tracker. */
export type TicketStatus =
  | { state: "open" | "in-review" | "closed"; isArchived: boolean }
  | { state: "left-alone"; why: "cancelled" | "deleted" | "moved" | "dismissed a delivery of" | "archived" };

export type TicketMove = "close" | "reopen";

/** Joins a ticket's blocks of Markdown, and repeats its facts as JSON for programs. */
export function renderTicket<Data>(title: string, blocks: string[], data: Data): TicketText<Data> {
  return { title, body: [...blocks, "## Data", jsonBlock(data)].join("\n\n"), data };
}

/** A ticket's body under a temporary warning, which is not stored with it. */
export function withWarning(body: string, warning: string | null): string {
  return warning ? `> **${plain(warning)}**\n\n${body}` : body;
}
