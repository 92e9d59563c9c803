import { suggest } from "../../core/parsing/issues.ts";
import { Refusal } from "../../core/refusal.ts";

/** The fields that guardrails read. */
export const DETAIL_FIELDS = ["category", "issues", "latencyMs", "tokens", "cost"] as const;
const FIELDS = ["variant", "score", "subject", "interactionId", "judge", "pair", ...DETAIL_FIELDS] as const;
export type Field = (typeof FIELDS)[number];

/** One record of an export. A blank or missing cell is an empty text. */
export type ExportRow = Record<Exclude<Field, "issues">, string> & {
  /** Null if the file has no such column. */
  issues: string | null;
  line: number;
  /** Set where there are two. */
  file?: string;
  header: string[];
  cells: string[];
};

export interface Columns {
  /** The name that each field has in the file. */
  names: Record<Field, string>;
  required: Field[];
  /** The names that were asked for and may lead into a list or a cell of JSON, such as `scores[0].value`. */
  paths?: string[];
}

/** A cell, a heading or an option as it is compared. An accent can be part of its letter, or a character of its own. */
export function clean(text: string): string {
  return text.trim().normalize();
}

/** `Interaction ID`, `interaction_id` and `interactionId` are one name. */
export function fold(name: string): string {
  return clean(name)
    .toLowerCase()
    .replace(/[^\p{L}\p{N}]/gu, "");
}

const foldedHeaders = new WeakMap<string[], string[]>();

/** Cached, since rows share their header. */
export function foldedHeader({ header }: ExportRow): string[] {
  const folded = foldedHeaders.get(header) ?? header.map(fold);
  foldedHeaders.set(header, folded);
  return folded;
}

/** Reads `--column field=name` options. A column that was named has to be there. */
export function columnsFrom(options: string[], required: Field[]): Columns {
  const columns = {
    names: Object.fromEntries(FIELDS.map((field) => [field, field])),
    required: [...required],
  } as Columns;
  for (const option of options) {
    const [, given = option, name = ""] = /^([^=]*)=(.*)$/.exec(option) ?? [];
    const field = FIELDS.find((one) => fold(one) === fold(given));
    if (!field)
      throw new Refusal("invalid", `--column ${option}: no such field. ${suggest(given, [...FIELDS])}`);
    if (!fold(name))
      throw new Refusal("invalid", `--column ${option}: write it as ${field}=NAME_IN_THE_FILE.`);
    columns.names[field] = clean(name);
    if (!columns.required.includes(field)) columns.required.push(field);
  }
  return columns;
}

export function missingFields(header: string[], { names, required }: Columns): Field[] {
  const folded = header.map(fold);
  return required.filter((field) => !folded.includes(fold(names[field])));
}

/** Where each field is in a header, or -1. */
export function locate(header: string[], { names, required }: Columns, where: string): Record<Field, number> {
  const positionOf = (field: Field): number => {
    // Pairing changes the test, so a column that only happens to be called "pair" does not switch it on.
    if (field === "pair" && !required.includes(field)) return -1;
    const matches = header.filter((name) => fold(name) === fold(names[field]));
    // A column that the user spelled out exactly wins over its near namesakes.
    const exact = matches.filter((name) => clean(name) === names[field] && name !== field);
    if (matches.length > 1 && exact.length !== 1) {
      throw new Refusal(
        "invalid",
        `${where}: more than one column could be the ${field}: ${quoteAll(matches)}. Rename one.`,
      );
    }
    return matches.length === 0 ? -1 : header.indexOf(exact[0] ?? (matches[0] as string));
  };
  return Object.fromEntries(FIELDS.map((field) => [field, positionOf(field)])) as Record<Field, number>;
}

/** The cell of a JSON field that holds others. */
export const NOT_A_VALUE = "(a list or an object)";

export function toRow(
  header: string[],
  written: string[],
  at: Record<Field, number>,
  line: number,
): ExportRow {
  const cells = written.map(clean);
  const cell = (field: Field): string => (at[field] < 0 ? "" : (cells[at[field]] ?? ""));
  return {
    line,
    header,
    cells,
    variant: cell("variant"),
    score: cell("score"),
    subject: cell("subject"),
    interactionId: cell("interactionId"),
    judge: cell("judge"),
    pair: cell("pair"),
    category: cell("category"),
    issues: at.issues < 0 ? null : cell("issues"),
    latencyMs: cell("latencyMs"),
    tokens: cell("tokens"),
    cost: cell("cost"),
  };
}

export function noSuchColumn(file: string, header: string[], columns: Columns): Refusal {
  const [field = "score"] = missingFields(header, columns);
  const found = header.some(Boolean) ? `It has ${quoteAll(header.filter(Boolean))}` : "It has no header";
  const fix = `Name the column with --column ${field}=NAME. The file must be CSV, JSON Lines or a JSON array, in UTF-8.`;
  return new Refusal("invalid", `${file}: no column is named "${columns.names[field]}". ${found}. ${fix}`);
}

export function quoteAll(texts: string[]): string {
  const quoted = texts.slice(0, 12).map((text) => JSON.stringify(text.slice(0, 40)));
  return quoted.join(", ") + (texts.length > quoted.length ? " and more" : "");
}
