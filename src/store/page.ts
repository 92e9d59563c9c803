import { type SelectQueryBuilder, sql } from "kysely";
import { Refusal } from "../core/refusal.ts";
import type { Tables } from "./schema.ts";

export interface PageRequest {
  limit: number;
  /** The `next` of the page before. */
  cursor?: string;
}

export interface Page<Item> {
  items: Item[];
  next: string | null;
}

/** Cuts a page from rows that were read with one more than the limit. */
export function toPage<Row, Item>(
  rows: Row[],
  { limit }: PageRequest,
  cursorOf: (row: Row) => string | number,
  toItem: (row: Row) => Item,
): Page<Item> {
  const kept = rows.slice(0, limit);
  const last = kept.at(-1);
  const next = rows.length > limit && last ? toCursor(String(cursorOf(last))) : null;
  return { items: kept.map(toItem), next };
}

export function toCursor(position: string): string {
  return Buffer.from(position).toString("base64url");
}

/** The parts of a cursor, as the groups of the form that it must have. */
export function readCursor(cursor: string, form: RegExp): string[] {
  const match = form.exec(Buffer.from(cursor, "base64url").toString());
  if (!match) throw new Refusal("invalid", "cursor: must be the next of an earlier page");
  return match.slice(1);
}

export function readSeq(cursor: string): number {
  return Number(readCursor(cursor, /^(\d{1,15})$/)[0]);
}

/** A page of a table that has a `seq`, newest first. */
export async function newestFirst<Table extends keyof Tables, Row extends { seq: number }, Item>(
  query: SelectQueryBuilder<Tables, Table, Row>,
  page: PageRequest,
  toItem: (row: Row) => Item,
): Promise<Page<Item>> {
  const older = page.cursor ? query.where(sql<boolean>`seq < ${readSeq(page.cursor)}`) : query;
  const rows = await older
    .orderBy(sql`seq`, "desc")
    .limit(page.limit + 1)
    .execute();
  return toPage(rows, page, ({ seq }) => seq, toItem);
}
